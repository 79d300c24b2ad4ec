package review_test

import (
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cfn"
	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
	"splitter/runbook"
)

const (
	// hostile would run, or break out, in a page, a shell, a Markdown table or a terminal.
	hostile = "<script>document.title='pwned'</script> `touch pwned` $(touch pwned) | ``` \x1b[31m <learned X>"
	// token is a NoEcho value that needs every kind of quoting.
	token = "s3cr3t \"q\" \\ '$(touch pwned)' *\n\t<noecho Token>"
)

func small(tb testing.TB, options sandbox.Options) (*rig.Rig, *runbook.Plan) {
	r := rig.New(tb, options).Deploy(fixture.Small(), nil)
	return r, r.Plan()
}

// awkward plans a stack that has hostile text wherever a user can put some, a NoEcho parameter that
// a moving resource needs, and a stack policy that the run must set aside.
func awkward(tb testing.TB, base string) (*rig.Rig, *runbook.Plan) {
	r := rig.New(tb, sandbox.Options{})
	t, err := cfn.Parse(base)
	r.Must(err)
	parts, err := cfn.ParseDocument(`
Token: {Type: String, NoEcho: true}
Motto: {Type: String}
Partner: {Type: "AWS::SecretsManager::Secret", Properties: {Description: {Ref: Motto}, SecretString: {Ref: Token}}}`)
	r.Must(err)
	text := cfn.NewString(hostile)
	partner := parts.Get("Partner").With("Metadata", cfn.NewMap(cfn.Pair("aws:cdk:path", text)))
	root := t.Root.With("Description", text).With("Resources", t.Section("Resources").With("Partner", partner))
	root = cfn.WithSection(root, "Parameters", root.Get("Parameters").With("Token", parts.Get("Token")).With("Motto", parts.Get("Motto")))
	// XML, in which CloudFormation answers, cannot carry an escape character.
	printable := "<script>x</script> `touch pwned` $(touch pwned) | \"q\" <learned X>"
	r.Must(r.Region.Deploy(r.Stack, t.WithRoot(root).Text(), map[string]string{"Token": token, "Motto": printable}, stack.Settings{
		Tags:   map[string]string{"note": printable},
		Policy: `{"Statement":[{"Effect":"Allow","Action":"Update:Modify","Principal":"*","Resource":"*"}]}`,
	}))
	r.Snapshot()
	// Every stack costs the AWS CLI some twenty calls, so there is no edge.
	const layout = "lift-stack-policy: true\nlayers: [{name: network}, {name: data}, {name: app, source: true}]\n"
	p, _, err := r.TryPlan(layout, migrate.Given{Parameters: map[string]string{"Token": token}})
	r.Must(err)
	return r, p
}

func withToken([]string) (map[string]string, error) { return map[string]string{"Token": token}, nil }

// untouched requires that no stack has changed since the deploy, and that no change set is left.
func untouched(r *rig.Rig) {
	r.T.Helper()
	sets, err := r.Client.ChangeSets(r.T.Context(), r.Stack)
	r.Must(err)
	if operations := r.Region.Operations(); len(operations) != 1 || len(r.Region.Stacks()) != 1 || len(sets) > 0 {
		r.T.Errorf("got the operations %v, %d stacks and the change sets %v", operations, len(r.Region.Stacks()), sets)
	}
}
