// Command shop writes the two templates of docs/tutorial.md into a folder: a stack of 499
// resources, and its next version, which has 503.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"splitter/internal/fixture"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: go run ./examples/shop FOLDER")
	}
	if err := os.MkdirAll(os.Args[1], 0o755); err != nil {
		log.Fatal(err)
	}
	for _, resources := range []int{499, 503} {
		path := filepath.Join(os.Args[1], fmt.Sprintf("shop-%d.json", resources))
		if err := os.WriteFile(path, []byte(fixture.Platform(resources)), 0o644); err != nil {
			log.Fatal(err)
		}
		fmt.Println(path)
	}
}
