// Package rig sets up a sandbox with a deployed stack, for tests of whole journeys.
package rig

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"splitter/awsclient"
	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/internal/sam"
	"splitter/internal/sandbox"
	"splitter/internal/session"
	"splitter/internal/stack"
	"splitter/plan"
	"splitter/runbook"
)

// Rig is one sandbox, one source stack and one working folder.
type Rig struct {
	T      testing.TB
	Box    *sandbox.Sandbox
	Region *sandbox.Region
	Client *awsclient.Client
	// Stack is the source's name. Change it before Deploy.
	Stack string
	// Dir holds the state, and is where commands run.
	Dir string
	// Before is every resource that had an owner at the last Deploy or Snapshot.
	Before []sandbox.Resource
	// SAM, if set, is the sessions' translator in place of the user's Python.
	SAM sam.Translator

	endpoint string
	progress transcript
}

// New makes an empty sandbox.
func New(tb testing.TB, options sandbox.Options) *Rig {
	box := sandbox.New(options)
	client := awsclient.NewAt("http://127.0.0.1", fixture.Region, box.Transport(), awsclient.Options{Poll: 100 * time.Microsecond})
	return &Rig{T: tb, Box: box, Region: box.Default(), Client: client, Stack: "shop", Dir: tb.TempDir()}
}

// Read gives the text of a file.
func Read(tb testing.TB, path string) string {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

// Must fails the test if there is an error.
func (r *Rig) Must(err error) {
	r.T.Helper()
	if err != nil {
		r.T.Fatal(err)
	}
}

// Write puts a file in the working folder, and gives its path.
func (r *Rig) Write(name, text string) string {
	r.T.Helper()
	path := filepath.Join(r.Dir, name)
	r.Must(os.MkdirAll(filepath.Dir(path), 0o755))
	r.Must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// Deploy creates or updates the source, and takes a Snapshot.
func (r *Rig) Deploy(template string, parameters map[string]string) *Rig {
	r.T.Helper()
	r.Must(r.Region.Deploy(r.Stack, template, parameters, stack.Settings{}))
	r.Snapshot()
	return r
}

// Invent makes up the parameters that a template needs, and stores those that it reads from Parameter Store.
func (r *Rig) Invent(template string) map[string]string {
	r.T.Helper()
	inputs := fixture.Invent(cfntest.Parse(r.T, template), r.Stack)
	for key, value := range inputs.SSM {
		r.Region.SetParameter(key, value)
	}
	return inputs.Parameters
}

// Snapshot makes the user's resources, as they are now, what Harm compares with.
func (r *Rig) Snapshot() {
	r.Before = nil
	for _, resource := range r.Region.Resources() {
		if resource.Owner != "" && !resource.Deleted && !plan.IsLink(resource.LogicalID) && resource.Type != plan.MarkerType {
			r.Before = append(r.Before, resource)
		}
	}
}

// Session opens the source, with its state where the commands keep it.
func (r *Rig) Session() *session.Session {
	r.T.Helper()
	session, err := session.Open(r.T.Context(), r.Client, filepath.Join(r.Dir, ".splitter"), r.Stack)
	r.Must(err)
	if r.SAM != nil {
		session.SAM = r.SAM
	}
	return session
}

// TryPlan does what "plan --yes" does. An empty layout is the default one.
func (r *Rig) TryPlan(layoutText string, given migrate.Given) (*runbook.Plan, *plan.Placement, error) {
	layout, err := plan.ParseLayout("splitter.yaml", layoutText)
	if err != nil {
		return nil, nil, err
	}
	ctx, session := r.T.Context(), r.Session()
	survey, err := migrate.TakeSurvey(ctx, session, layout, given)
	if err != nil {
		return nil, nil, err
	}
	if layout, err = migrate.MakeRoom(ctx, session, survey, layout, 0); err != nil {
		return nil, nil, err
	}
	proposal, err := migrate.Propose(ctx, session, survey, layout)
	if proposal.Result == nil {
		return nil, nil, err
	}
	p, placement := proposal.Plan, proposal.Result.Placement
	if err == nil && len(p.Steps) > 0 {
		r.Write("splitter.yaml", placement.LayoutText())
		err = session.Save(ctx, p)
	}
	return p, placement, err
}

// Plan saves the default plan.
func (r *Rig) Plan() *runbook.Plan {
	r.T.Helper()
	p, _, err := r.TryPlan("", migrate.Given{})
	r.Must(err)
	return p
}

// Apply runs the saved plan.
func (r *Rig) Apply(options migrate.Options) error {
	_, err := migrate.Apply(r.T.Context(), r.Session(), options)
	return err
}

// RollBack undoes the saved plan.
func (r *Rig) RollBack(options migrate.Options) error {
	_, err := migrate.RollBack(r.T.Context(), r.Session(), options)
	return err
}

// Split plans and applies the default layout, and requires that nothing is harmed.
func (r *Rig) Split() *runbook.Plan {
	r.T.Helper()
	p := r.Plan()
	r.Must(r.Apply(migrate.Options{}))
	r.Must(r.Harm())
	return p
}

// Harm goes by the sandbox's own record: it names each resource of the Snapshot that has been
// deleted, emptied or changed, or that has no owner.
func (r *Rig) Harm() error { return r.harm(true) }

// Loss is Harm for a run that has stopped halfway, when having no owner is no harm yet.
func (r *Rig) Loss() error { return r.harm(false) }

func (r *Rig) harm(needsOwner bool) error {
	now := map[uint64]sandbox.Resource{}
	for _, resource := range r.Region.Resources() {
		now[resource.Serial] = resource
	}
	// A transform signs a new URL for a nested stack's template every time (F66).
	properties := func(resource sandbox.Resource) *cfn.Node { return resource.Properties.Without("TemplateURL") }
	var harms []error
	for _, was := range r.Before {
		switch is := now[was.Serial]; {
		case is.Deleted || is.Emptied != was.Emptied:
			harms = append(harms, fmt.Errorf("%s was deleted, replaced or emptied", was.LogicalID))
		case needsOwner && is.Owner == "":
			harms = append(harms, fmt.Errorf("%s has no owner", was.LogicalID))
		case !properties(was).Equal(properties(is)) || is.SecretVersion != was.SecretVersion:
			harms = append(harms, fmt.Errorf("%s changed from %s to %s", was.LogicalID, was.Properties.JSON(), is.Properties.JSON()))
		}
	}
	return errors.Join(harms...)
}

// Owner names the stack that now holds a resource of the Snapshot.
func (r *Rig) Owner(logicalID string) string {
	for _, was := range r.Before {
		if was.LogicalID != logicalID {
			continue
		}
		for _, is := range r.Region.Resources() {
			if is.Serial == was.Serial {
				return is.Owner
			}
		}
	}
	return ""
}
