// Package stacks_test takes the kinds of stack that people have through whole splits, and judges
// each by the sandbox's own record.
package stacks_test

import (
	"encoding/json"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cfn"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/testenv"
	"splitter/plan"
	"splitter/runbook"
)

// journey is a rig that remembers how the stack was when it was planned.
type journey struct {
	*rig.Rig
	plan      *runbook.Plan
	placement *plan.Placement
	secrets   map[string]string
	// template is the source's at the time, and the counts are the lengths of the sandbox's logs.
	template            string
	effects, operations int
}

func start(t *testing.T, options sandbox.Options) *journey {
	t.Parallel()
	return &journey{Rig: rig.New(t, options)}
}

func deployed(t *testing.T, template string, parameters map[string]string) *journey {
	t.Helper()
	j := start(t, sandbox.Options{})
	j.Deploy(template, parameters)
	return j
}

func trapText(t *testing.T, name string) string { return rig.Read(t, testenv.Trap(name)) }

func (j *journey) tryPlan(layout string, given migrate.Given) (err error) {
	j.Snapshot()
	j.template, j.secrets = j.Region.Stacks()[j.Stack].Template, given.Parameters
	j.effects, j.operations = len(j.Region.Effects()), len(j.Region.Operations())
	j.plan, j.placement, err = j.TryPlan(layout, given)
	return err
}

func (j *journey) options() migrate.Options {
	return migrate.Options{Secrets: func([]string) (map[string]string, error) { return j.secrets, nil }}
}

func (j *journey) try(layout string) error {
	if err := j.tryPlan(layout, migrate.Given{}); err != nil {
		return err
	}
	return j.Apply(j.options())
}

func (j *journey) split() { j.T.Helper(); j.splitWith("", migrate.Given{}) }

// splitWith requires a verified split in which no operation failed and no resource was harmed.
func (j *journey) splitWith(layout string, given migrate.Given) {
	j.T.Helper()
	j.Must(j.tryPlan(layout, given))
	j.Must(j.Apply(j.options()))
	j.unharmed()
}

// unharmed also holds for every moment on the way, since it reads the log of all that was done.
func (j *journey) unharmed() {
	j.T.Helper()
	j.Must(j.Harm())
	for _, effect := range j.Region.Effects()[j.effects:] {
		ours := plan.IsLink(effect.LogicalID) || effect.Type == plan.MarkerType
		harmless := effect.Kind == sandbox.Imported || effect.Kind == sandbox.Updated && len(effect.Properties) == 0 ||
			effect.Type == "AWS::CloudFormation::Stack" && slices.Equal(effect.Properties, []string{"TemplateURL"})
		if !ours && !harmless {
			j.T.Errorf("%s was %s %v", effect.LogicalID, effect.Kind, effect.Properties)
		}
	}
	for _, operation := range j.sent() {
		if operation.Failure != "" {
			j.T.Errorf("an operation on %s failed: %s", operation.Stack, operation.Failure)
		}
	}
}

// rollBack requires that the source ends alone, with its very text and all of its resources.
func (j *journey) rollBack() {
	j.T.Helper()
	j.Must(j.RollBack(j.options()))
	j.unharmed()
	for _, was := range j.Before {
		j.owns(was.Owner, was.LogicalID)
	}
	for name, s := range j.Region.Stacks() {
		if name == j.Stack && s.Template != j.template {
			j.T.Errorf("the source's template is not the one it had:\n%s", s.Template)
		} else if name == j.Stack+"-data" || name == j.Stack+"-network" || name == j.Stack+"-edge" {
			j.T.Errorf("%s is still there", name)
		}
	}
}

// refused requires an error with the phrases, before any stack operation.
func (j *journey) refused(err error, phrases ...string) {
	j.T.Helper()
	if err == nil {
		j.T.Fatal("the split was not refused")
	}
	rig.Contains(j.T, err.Error(), phrases...)
	if n := len(j.sent()); n > 0 {
		j.T.Errorf("%d stack operations ran before the refusal", n)
	}
}

func (j *journey) sent() []sandbox.Operation { return j.Region.Operations()[j.operations:] }

// eachSent visits every template that a stack was given since the plan.
func (j *journey) eachSent(visit func(operation sandbox.Operation, t *cfn.Template)) {
	j.T.Helper()
	if len(j.sent()) == 0 {
		j.T.Fatal("no template was sent")
	}
	for _, operation := range j.sent() {
		if operation.Kind != sandbox.Delete {
			visit(operation, j.parse(operation.Template))
		}
	}
}

func (j *journey) parse(text string) *cfn.Template {
	j.T.Helper()
	t, err := cfn.Parse(text)
	j.Must(err)
	return t
}

func (j *journey) final(stackName string) *cfn.Template {
	return j.parse(j.Region.Stacks()[stackName].Template)
}

func (j *journey) owns(stackName string, ids ...string) {
	j.T.Helper()
	for _, id := range ids {
		if owner := j.Owner(id); owner != stackName {
			j.T.Errorf("%s is in %q, want %s (%s)", id, owner, stackName, j.placement.Spots[id].Why)
		}
	}
}

// stays requires that a resource is in the source, for a reason that has the phrase.
func (j *journey) stays(id, phrase string) {
	j.T.Helper()
	j.owns(j.Stack, id)
	rig.Contains(j.T, j.placement.Spots[id].Why, phrase)
}

func (j *journey) live(id string) sandbox.Resource {
	j.T.Helper()
	resource, ok := j.Region.Resource(j.Owner(id), id)
	if !ok {
		j.T.Fatalf("no stack holds %s", id)
	}
	return resource
}

func (j *journey) variable(function, name string) string {
	return j.live(function).Properties.Get("Environment", "Variables", name).Scalar()
}

func (j *journey) edit(id, property, value string) {
	j.T.Helper()
	n, err := cfn.ParseDocument(value)
	j.Must(err)
	j.Must(j.Region.Edit(j.Stack, id, property, n))
}

func (j *journey) equal(got, want string) {
	j.T.Helper()
	if got != want {
		j.T.Errorf("got %q, want %q", got, want)
	}
}

// nowhere requires that no file, object, stored parameter, template or output holds the secret.
func (j *journey) nowhere(secret string) {
	j.T.Helper()
	places := j.Region.Parameters()
	for key, body := range j.Box.S3().Objects() {
		places["s3://"+key] = string(body)
	}
	for name, s := range j.Region.Stacks() {
		outputs, err := json.Marshal(s.Outputs)
		j.Must(err)
		places["the outputs of "+name] = string(outputs)
	}
	for _, operation := range j.sent() {
		places["a template of "+operation.Stack] += operation.Template
	}
	j.Must(filepath.WalkDir(j.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			places[path] = rig.Read(j.T, path)
		}
		return err
	}))
	for place, text := range places {
		if strings.Contains(place+text, secret) {
			j.T.Errorf("%s holds the secret", place)
		}
	}
}

// table and worker are resources for the templates that tests write, indented to stand under Resources.
const (
	table = `
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{AttributeName: id, AttributeType: S}]
      KeySchema: [{AttributeName: id, KeyType: HASH}]`
	worker = `
  Worker:
    Type: AWS::Lambda::Function
    Properties:
      Runtime: python3.13
      Handler: index.handler
      Role: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/worker
      Code: {ZipFile: pass}
      Environment:
        Variables:`
	// shop has one resource that moves and one that reads it.
	shop = "Resources:\n  Orders:" + table + worker + "\n          TABLE: !GetAtt Orders.Arn\n"
)
