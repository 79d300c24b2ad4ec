package sandbox_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/sandbox"
	"splitter/internal/testenv"
)

func (w *world) create(template string, parameters ...string) {
	w.t.Helper()
	in := w.input("shop", template, parameters...)
	in.ChangeSetType = types.ChangeSetTypeCreate
	if status := w.execute(w.propose(in)); status != types.StackStatusCreateComplete {
		w.t.Fatalf("%s: %s", status, w.failure())
	}
}

// readAll reads every importable resource through Cloud Control, by its identifier.
func (w *world) readAll() {
	w.t.Helper()
	client := cloudcontrol.NewFromConfig(w.config)
	for _, res := range w.Resources() {
		if catalog.Lookup(res.Type).Importable && !res.Deleted {
			_, err := client.GetResource(w.t.Context(), &cloudcontrol.GetResourceInput{
				TypeName: &res.Type, Identifier: aws.String(res.Identifier.String()),
			})
			check(w.t, err)
		}
	}
}

func TestEveryTrapDeploysAndPreviewsAsUnchanged(t *testing.T) {
	paths, err := filepath.Glob(testenv.Trap("*"))
	check(t, err)
	equal(t, len(paths), 17)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			template := readFile(t, path)
			var parameters []string
			if strings.Contains(template, "NoEcho: true") {
				parameters = []string{"PartnerToken", "token", "WebhookKey", "key"}
			}
			w := newWorld(t, sandbox.Options{})
			w.create(template, parameters...)
			again := w.propose(w.input("shop", template, parameters...))
			equal(t, again.Status, types.ChangeSetStatusFailed)
			lines(t, entries(again))
			w.readAll()
			equal(t, w.detectDrift("shop"), nil)
			check(t, w.remove("shop"))
			equal(t, len(w.Stacks()), 0)
		})
	}
}

func TestPlatformStack(t *testing.T) {
	template := readFile(t, testenv.Platform(t))
	w := newWorld(t, sandbox.Options{})
	w.create(template)
	w.readAll()

	t.Run("F45 one listing pages and the other stops at 100", func(t *testing.T) {
		listed := 0
		pages := cloudformation.NewListStackResourcesPaginator(w.cfn,
			&cloudformation.ListStackResourcesInput{StackName: aws.String("shop")})
		for pages.HasMorePages() {
			page, err := pages.NextPage(t.Context())
			check(t, err)
			listed += len(page.StackResourceSummaries)
		}
		equal(t, listed, 499)
		out, err := w.cfn.DescribeStackResources(t.Context(), &cloudformation.DescribeStackResourcesInput{StackName: aws.String("shop")})
		check(t, err)
		equal(t, len(out.StackResources), 100)
	})
	t.Run("F54 its successor is too large", func(t *testing.T) {
		refused(t, w.try(w.input("shop", readFile(t, testenv.Corpus(t, "platform", "platform-prod-503.template.json")))),
			"Number of resources, 503, is greater than maximum allowed, 500")
	})
	t.Run("F67 it never previews as empty, yet nothing rotates", func(t *testing.T) {
		set := w.propose(w.input("shop", template))
		equal(t, len(set.Changes), 2)
		lines(t, w.effectsOf(func() { w.execute(set) }), "DatabaseRotationSingleUser65F55654 updated TemplateURL")
	})
	t.Run("F66 an import must send the processed template", func(t *testing.T) {
		w.deploy("other", "Resources:"+keptQueue+spare)
		queue, _ := w.Resource("other", "Queue")
		w.deploy("other", "Resources:"+spare)
		adding := func(template string) error {
			parsed, err := cfn.Parse(template)
			check(t, err)
			entry, err := cfn.ParseDocument(keptQueue)
			check(t, err)
			root := parsed.Root.With("Resources", parsed.Section("Resources").With("Queue", entry.Get("Queue")))
			return w.try(w.importInput("shop", root.JSON(), queue))
		}
		refused(t, adding(template), "You have modified resources [DatabaseRotationSingleUser65F55654")
		check(t, adding(w.template(types.TemplateStageProcessed)))
	})
}

// BenchmarkPlatformSplit makes about as many calls as a split of the platform stack: it includes the client's time.
func BenchmarkPlatformSplit(b *testing.B) {
	template := readFile(b, testenv.Platform(b))
	for b.Loop() {
		w := shop(b, sandbox.Unknowns{}, template)
		for i := range 25 {
			set := w.propose(w.input("shop", template+strings.Repeat(" ", i)))
			w.view(set.ChangeSetId, true)
			if i%5 == 0 {
				w.execute(set)
			}
		}
		w.readAll()
		w.readAll()
	}
}
