package sandbox_test

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/google/go-cmp/cmp"

	"splitter/internal/sandbox"
	"splitter/internal/stack"
)

// world is a sandbox with the real SDK client in front of it, and a clock that moves only when told.
type world struct {
	*sandbox.Region
	t      testing.TB
	box    *sandbox.Sandbox
	config aws.Config
	cfn    *cloudformation.Client
	now    time.Time
	sets   int
}

func newWorld(tb testing.TB, options sandbox.Options) *world {
	tb.Helper()
	w := &world{t: tb, now: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)}
	options.Now = func() time.Time { return w.now }
	w.box = sandbox.New(options)
	w.Region = w.box.Default()
	w.config = aws.Config{
		Region:       sandbox.DefaultRegion,
		BaseEndpoint: aws.String("http://127.0.0.1:1"),
		Credentials:  credentials.NewStaticCredentialsProvider("test", "test", ""),
		HTTPClient:   &http.Client{Transport: w.box.Transport()},
		Retryer:      func() aws.Retryer { return aws.NopRetryer{} },
	}
	w.cfn = cloudformation.NewFromConfig(w.config)
	return w
}

// shop is a world that holds one stack, called shop.
func shop(tb testing.TB, unknowns sandbox.Unknowns, template string, parameters ...string) *world {
	tb.Helper()
	w := newWorld(tb, sandbox.Options{Unknowns: unknowns})
	w.deploy("shop", template, parameters...)
	return w
}

func pairs(list []string) map[string]string {
	values := map[string]string{}
	for i := 0; i+1 < len(list); i += 2 {
		values[list[i]] = list[i+1]
	}
	return values
}

func (w *world) deploy(name, template string, parameters ...string) {
	w.t.Helper()
	check(w.t, w.Deploy(name, template, pairs(parameters), stack.Settings{}))
}

// input asks for a change set, by way of S3 if the template is large.
func (w *world) input(name, template string, parameters ...string) *cloudformation.CreateChangeSetInput {
	w.sets++
	in := &cloudformation.CreateChangeSetInput{
		StackName: &name, ChangeSetName: aws.String(fmt.Sprint("set-", w.sets)), TemplateBody: &template,
		Capabilities: []types.Capability{types.CapabilityCapabilityNamedIam},
	}
	if len(template) > 51200 {
		w.box.S3().Put("templates", *in.ChangeSetName, []byte(template))
		in.TemplateBody, in.TemplateURL = nil, aws.String("https://templates.s3.amazonaws.com/"+*in.ChangeSetName)
	}
	values := pairs(parameters)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		in.Parameters = append(in.Parameters, types.Parameter{ParameterKey: &key, ParameterValue: aws.String(values[key])})
	}
	return in
}

func (w *world) importInput(name, template string, resources ...sandbox.Resource) *cloudformation.CreateChangeSetInput {
	in := w.input(name, template)
	in.ChangeSetType = types.ChangeSetTypeImport
	for _, res := range resources {
		identifier := map[string]string{}
		for _, part := range res.Identifier {
			identifier[part.Key] = part.Value
		}
		in.ResourcesToImport = append(in.ResourcesToImport,
			types.ResourceToImport{LogicalResourceId: &res.LogicalID, ResourceType: &res.Type, ResourceIdentifier: identifier})
	}
	return in
}

func (w *world) try(in *cloudformation.CreateChangeSetInput) error {
	_, err := w.cfn.CreateChangeSet(w.t.Context(), in)
	return err
}

func (w *world) propose(in *cloudformation.CreateChangeSetInput) *cloudformation.DescribeChangeSetOutput {
	w.t.Helper()
	created, err := w.cfn.CreateChangeSet(w.t.Context(), in)
	check(w.t, err)
	return w.view(created.Id, false)
}

// view reads every page of a change set.
func (w *world) view(id *string, valued bool) *cloudformation.DescribeChangeSetOutput {
	w.t.Helper()
	in := &cloudformation.DescribeChangeSetInput{ChangeSetName: id, IncludePropertyValues: &valued}
	var changes []types.Change
	for {
		page, err := w.cfn.DescribeChangeSet(w.t.Context(), in)
		check(w.t, err)
		changes = append(changes, page.Changes...)
		if in.NextToken = page.NextToken; page.NextToken == nil {
			page.Changes = changes
			return page
		}
	}
}

func (w *world) execute(set *cloudformation.DescribeChangeSetOutput) types.StackStatus {
	w.t.Helper()
	_, err := w.cfn.ExecuteChangeSet(w.t.Context(), &cloudformation.ExecuteChangeSetInput{ChangeSetName: set.ChangeSetId})
	if err != nil {
		w.t.Fatalf("%v: %s", err, aws.ToString(set.StatusReason))
	}
	return w.describe(*set.StackId).StackStatus
}

func (w *world) update(template string) types.StackStatus {
	w.t.Helper()
	return w.execute(w.propose(w.input("shop", template)))
}

func (w *world) describe(name string) types.Stack {
	w.t.Helper()
	out, err := w.cfn.DescribeStacks(w.t.Context(), &cloudformation.DescribeStacksInput{StackName: &name})
	check(w.t, err)
	return out.Stacks[0]
}

func (w *world) template(stage types.TemplateStage) string {
	w.t.Helper()
	out, err := w.cfn.GetTemplate(w.t.Context(), &cloudformation.GetTemplateInput{StackName: aws.String("shop"), TemplateStage: stage})
	check(w.t, err)
	return *out.TemplateBody
}

func (w *world) remove(name string) error {
	_, err := w.cfn.DeleteStack(w.t.Context(), &cloudformation.DeleteStackInput{StackName: &name})
	return err
}

// history gives the events of the stack's last operation as "LogicalId STATUS", oldest first.
func (w *world) history(name string) []string {
	w.t.Helper()
	out, err := w.cfn.DescribeStackEvents(w.t.Context(), &cloudformation.DescribeStackEventsInput{StackName: &name})
	check(w.t, err)
	var lines []string
	for _, e := range slices.Backward(out.StackEvents) {
		if aws.ToString(e.OperationId) == aws.ToString(out.StackEvents[0].OperationId) {
			lines = append(lines, *e.LogicalResourceId+" "+string(e.ResourceStatus))
		}
	}
	return lines
}

func (w *world) failure() string {
	operations := w.Operations()
	return operations[len(operations)-1].Failure
}

func (w *world) get(logicalID string) sandbox.Resource {
	w.t.Helper()
	res, found := w.Resource("shop", logicalID)
	if !found {
		w.t.Fatalf("shop has no %s", logicalID)
	}
	return res
}

// latest gives a resource as it is now, whoever owns it.
func (w *world) latest(res sandbox.Resource) sandbox.Resource {
	all := w.Resources()
	return all[slices.IndexFunc(all, func(other sandbox.Resource) bool { return other.Serial == res.Serial })]
}

// effectsOf gives what an action did to physical resources, as "LogicalId kind Property...".
func (w *world) effectsOf(action func()) []string {
	before := len(w.Effects())
	action()
	var lines []string
	for _, e := range w.Effects()[before:] {
		lines = append(lines, strings.Join(append([]string{e.LogicalID, string(e.Kind)}, e.Properties...), " "))
	}
	return lines
}

func (w *world) effectsOfUpdate(template string) []string {
	w.t.Helper()
	return w.effectsOf(func() { w.update(template) })
}

// entries gives a change set as "Action LogicalId Replacement PolicyAction", less what is absent.
func entries(set *cloudformation.DescribeChangeSetOutput) []string {
	var lines []string
	for _, c := range set.Changes {
		r := c.ResourceChange
		lines = append(lines,
			strings.Join(strings.Fields(fmt.Sprint(r.Action, " ", *r.LogicalResourceId, " ", r.Replacement, " ", r.PolicyAction)), " "))
	}
	return lines
}

func readFile(tb testing.TB, path string) string {
	tb.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return string(text)
}

// edit replaces text that must be there.
func edit(tb testing.TB, template string, oldAndNew ...string) string {
	tb.Helper()
	for old, replacement := range pairs(oldAndNew) {
		if !strings.Contains(template, old) {
			tb.Fatalf("the template has no %q", old)
		}
		template = strings.ReplaceAll(template, old, replacement)
	}
	return template
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func equal[T any](tb testing.TB, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		tb.Errorf("(-want +got)\n%s", diff)
	}
}

func lines(tb testing.TB, got []string, want ...string) {
	tb.Helper()
	equal(tb, got, want)
}

func contains(tb testing.TB, text, want string) {
	tb.Helper()
	if !strings.Contains(text, want) {
		tb.Errorf("got %q, want it to contain %q", text, want)
	}
}

func refused(tb testing.TB, err error, want string) {
	tb.Helper()
	if err == nil {
		tb.Fatalf("accepted, want a refusal with %q", want)
	}
	contains(tb, err.Error(), want)
}
