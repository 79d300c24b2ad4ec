// Command bench measures the splitter binary beside its peers, and prints the result as Markdown.
// docs/benchmarks.md gives the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"splitter/internal/testenv"
)

// bench is one run of the program.
type bench struct {
	binary string
	// folder holds every file that the run makes.
	folder string
	// scale is the factor on the latency model.
	scale float64
	report
}

type row struct {
	name    string
	measure func(context.Context) error
}

// rows has offline first: on Linux a child's peak memory is at least what its parent had reached.
func (b *bench) rows() []row {
	return []row{
		{"offline", b.offline}, {"scaling", b.scaling}, {"keys", b.keys}, {"peer", b.race}, {"overhead", b.overhead},
		{"deploy", b.deploy}, {"growth", b.growth}, {"commands", b.commands}, {"fleet", b.fleet}, {"throttled", b.throttled},
	}
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	if err := start(); err != nil {
		log.Fatal(err)
	}
}

func start() error {
	b := &bench{}
	var names []string
	for _, r := range b.rows() {
		names = append(names, r.name)
	}
	only := flag.String("rows", strings.Join(names, ","), "the `rows` to measure")
	write := flag.Bool("write", false, "put the figures into docs/benchmarks.md; needs every row")
	flag.Float64Var(&b.scale, "scale", 0.05, "the `factor` on the latency model, for the overhead row")
	flag.StringVar(&b.binary, "binary", "", "measure this `program` instead of building one")
	flag.Parse()
	chosen := strings.Split(*only, ",")
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			return fmt.Errorf("there is no row %q: choose from %s", name, strings.Join(names, ", "))
		}
	}
	if *write && slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(chosen, name) }) {
		return errors.New("-write needs every row, so that the page's figures come from one run")
	}
	if b.scale <= 0 || flag.NArg() > 0 {
		return errors.New("bench takes only flags, and -scale must be above 0")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := b.measure(ctx, chosen); err != nil || !*write {
		return err
	}
	return rewritePage(filepath.Join(testenv.Root(), "docs", "benchmarks.md"), b.markdown())
}

// measure prints the rows that worked even if others did not.
func (b *bench) measure(ctx context.Context, chosen []string) (err error) {
	if b.folder, err = os.MkdirTemp("", "splitter-bench-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.folder) }()
	if err := b.build(ctx); err != nil {
		return err
	}
	var failures []error
	for _, r := range b.rows() {
		if !slices.Contains(chosen, r.name) || ctx.Err() != nil {
			continue
		}
		log.Print("measuring ", r.name)
		if err := r.measure(ctx); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", r.name, err))
		}
	}
	fmt.Print(b.markdown())
	return errors.Join(append(failures, ctx.Err())...)
}

// build makes the binary as a release does.
func (b *bench) build(ctx context.Context) (err error) {
	if b.binary == "" {
		log.Print("building splitter")
		command := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", b.folder, "./cmd/splitter")
		command.Dir, command.Env = testenv.Root(), append(os.Environ(), "CGO_ENABLED=0")
		if _, err := timed(command); err != nil {
			return err
		}
		b.binary = filepath.Join(b.folder, "splitter")
	}
	if b.binary, err = exec.LookPath(b.binary); err == nil {
		b.binary, err = filepath.Abs(b.binary)
	}
	return err
}
