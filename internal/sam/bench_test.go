package sam

import (
	"testing"

	"splitter/internal/cfn"
	"splitter/internal/testenv"
)

// BenchmarkExpand times what the expanded form adds to a deploy, Python's start included.
func BenchmarkExpand(b *testing.B) {
	for name, path := range map[string]string{"6": testenv.Trap("sam-transform"), "563": testenv.Corpus(b, "full", "sam", "v2.yaml")} {
		template, err := cfn.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
		b.Run(name+" resources", func(b *testing.B) {
			for b.Loop() {
				if _, err := Translator(Python).Expand(b.Context(),
					Request{Template: template, Env: cfn.Environment{Region: "us-east-1"}}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
