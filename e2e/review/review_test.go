package review_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/ui/review"
)

func TestReviewAndRunbookNeedNoAccount(t *testing.T) {
	r, p := small(t, sandbox.Options{})
	before := maps.Clone(r.Region.Calls().Served)
	rig.Contains(t, r.Splitter(0, "review").Stdout, "Plan "+p.Digest()+" for shop (planned)", "The plan puts no data at risk",
		"--region us-east-1 --expect "+p.Digest(), "Way back: splitter rollback --stack shop")
	rig.Contains(t, r.Splitter(0, "review", "--all").Stdout, "/splitter/shop/Table/", "Let go of", "DynamoDB::Table  Table",
		"shop-edge to shop (back)", "Record: AWS::Route53::RecordSet cannot be imported")
	rig.Contains(t, r.Splitter(0, "review", "--resource", "Table").Stdout, "moves from shop to shop-data; it holds data",
		"belongs with the data stores", "protected by Retain", "let go", "imported", "through the link /splitter/shop/Table/", "read in shop by Function")
	rig.Contains(t, r.Splitter(0, "review", "--resource", "function").Stdout, "stays in shop", "It reads other stacks through", "SplitterReadTable")
	rig.Contains(t, r.Splitter(0, "review", "--step", "1").Stdout, "resources given Retain", "\nTable\n", "+  DeletionPolicy: Retain")
	book := r.Splitter(0, "runbook")
	rig.Contains(t, book.Stdout, "splitter canary", "## What to change in the pipeline")
	rig.Contains(t, book.Stderr, "runbook-shop-"+p.Digest()[:8])
	for _, phrase := range []string{"\n### Step ", "**The way back:**", "With splitter, to the end"} {
		if got := strings.Count(book.Stdout, phrase); got != len(p.Steps) {
			t.Errorf("%q appears %d times, for %d steps", phrase, got, len(p.Steps))
		}
	}
	var summary review.Summary
	r.Must(json.Unmarshal([]byte(r.Splitter(0, "review", "--json").Stdout), &summary))
	total := 0
	for _, s := range summary.Stacks {
		total += s.After
	}
	if summary.Digest != p.Digest() || total != len(r.Before) {
		t.Errorf("got the digest %s and %d resources", summary.Digest, total)
	}
	if after := r.Region.Calls().Served; !maps.Equal(before, after) {
		t.Errorf("AWS was called: %v became %v", before, after)
	}
}

func TestChoosingWhatToReview(t *testing.T) {
	r := rig.New(t, sandbox.Options{})
	rig.Contains(t, r.Splitter(1, "review").Stderr, "there is no saved plan", "splitter plan")
	r.Deploy(fixture.Small(), nil).Plan()
	rig.Contains(t, r.Splitter(1, "review", "--stack", "shpo").Stderr, "--stack shop")
	rig.Contains(t, r.Splitter(1, "review", "--step", "0").Stderr, "there is no step 0")
	rig.Contains(t, r.Splitter(1, "review", "--resource", "Nothing").Stderr, "no resource like")
	rig.Contains(t, r.Splitter(1, "review", "--resource", "t").Stderr, "Name one")
	r.Splitter(2, "review", "--step", "1", "--all")
	r.Must(os.CopyFS(filepath.Join(r.Dir, ".splitter", "210987654321"), os.DirFS(filepath.Join(r.Dir, ".splitter", fixture.Account))))
	rig.Contains(t, r.Splitter(2, "runbook").Stderr, "several plans", "--account 210987654321")
	r.Splitter(0, "review", "--account", fixture.Account)
}

func TestAGapInServiceIsShown(t *testing.T) {
	r := rig.New(t, sandbox.Options{}).Deploy(fixture.Small(), nil)
	_, _, err := r.TryPlan("recreate: [Record]\n", migrate.Given{})
	r.Must(err)
	r.Splitter(0, "review", "--html", "review.html")
	for _, text := range []string{oneLine(r.Splitter(0, "review").Stdout), r.Splitter(0, "runbook").Stdout, rig.Read(t, filepath.Join(r.Dir, "review.html"))} {
		rig.Contains(t, text, "a gap in service")
	}
	rig.Contains(t, r.Splitter(0, "review", "--resource", "Record").Stdout, "the old one is deleted", "shop-edge  made anew")
}

func TestUsersTextStaysText(t *testing.T) {
	r, p := awkward(t, fixture.Small())
	r.Splitter(0, "review", "--html", "review.html")
	page, book := rig.Read(t, filepath.Join(r.Dir, "review.html")), r.Splitter(0, "runbook", "--out", "files").Stdout
	if strings.Count(page, "<script") != 1 || !strings.Contains(page, "&lt;script&gt;document.title") {
		t.Error("the page holds a script other than its own, or lacks the hostile text")
	}
	if strings.Contains(book, "touch pwned") {
		t.Error("the user's text is in the runbook's commands, not in their files")
	}
	story := r.Splitter(0, "review", "--resource", "Partner").Stdout
	rig.Contains(t, story, "`touch pwned` $(touch pwned) | ``` \\x1b[31m")
	all := page + book + story
	for number := range p.Steps {
		all += r.Splitter(0, "review", "--step", fmt.Sprint(number+1)).Stdout
	}
	files, err := filepath.Glob(filepath.Join(r.Dir, "files", "*"))
	r.Must(err)
	for _, file := range files {
		all += rig.Read(t, file)
	}
	rig.Contains(t, all, "<noecho Token>")
	if strings.Contains(all, "\x1b") || strings.Contains(all, "s3cr3t") {
		t.Error("a terminal escape or the NoEcho value got out")
	}
}

// BenchmarkPlatform times whole commands, from the start of the process, on a plan of 499 resources.
func BenchmarkPlatform(b *testing.B) {
	r := rig.New(b, sandbox.Options{}).Deploy(fixture.Platform(499), nil)
	r.Plan()
	rig.Binary(b)
	for _, command := range []string{"--version", "review", "runbook", "review --step 1", "review --html review.html"} {
		b.Run(command, func(b *testing.B) {
			for b.Loop() {
				r.Splitter(0, strings.Fields(command)...)
			}
		})
	}
}
