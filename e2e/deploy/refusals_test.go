package deploy_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/deploy"
	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
	"splitter/runbook"
)

// watch notes the stacks of each wave.
func watch(waves *[]string) func(*deploy.Options) {
	return func(o *deploy.Options) {
		o.Confirm = func(_ context.Context, review deploy.Review) error {
			var stacks []string
			for _, pass := range review.Passes {
				stacks = append(stacks, pass.Stack)
			}
			*waves = append(*waves, strings.Join(stacks, " "))
			return nil
		}
	}
}

func TestStatefulLossNeedsNaming(t *testing.T) {
	first := edit(t, fixture.Small(), "Resources.Jobs", `{Type: "AWS::SQS::Queue"}`,
		"Resources.Trail", `{Type: "AWS::Logs::LogGroup", Properties: {LogGroupName: !Sub "/net/${SecurityGroup}"}}`)
	alsoEarlier := []string{"Resources.Vpc.Properties.EnableDnsHostnames", "false"}
	for name, c := range map[string]struct {
		id, phrase string
		edits      []string
	}{
		"deleted":                    {"Jobs", "would be deleted", []string{"Resources.Jobs", ""}},
		"replaced although retained": {"Table", "would be replaced", []string{"Resources.Table.Properties.TableName", "orders"}},
		"replaced through an early stack": {
			"Trail", "LogGroupName", []string{"Resources.SecurityGroup.Properties.GroupDescription", "new"},
		},
		"switched off": {
			"Jobs", "would be deleted", []string{"Conditions.Never", "!Equals [a, b]", "Resources.Jobs.Condition", "Never"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := divided(t, first, nil)
			next := edit(t, first, slices.Concat(c.edits, alsoEarlier)...)
			e.refuses(next, []string{c.phrase, "--allow-delete " + c.id}, allow("Other"))
			e.wantNoChangeSet()
			e.deploy(next, allow(c.id))
			e.wantAsMonolith(next, nil)
		})
	}
}

func TestEqualValueRewriteIsNoReplacement(t *testing.T) {
	first := edit(t, fixture.Small(), "Resources.Table.Properties.TableName", "orders",
		"Resources.Trail", `{Type: "AWS::Logs::LogGroup", Properties: {LogGroupName: orders}}`)
	next := edit(t, first, "Resources.Trail.Properties.LogGroupName", "!Ref Table")
	e := divided(t, first, nil)
	e.deploy(next)
	e.Must(e.Harm())
	e.deploy(next)
	e.wantNoChangeSet()
}

func TestRewriteThatReplacesAfterAllLosesNothing_F12(t *testing.T) {
	first := edit(t, fixture.Small(), "Resources.Files", `{Type: "AWS::EFS::FileSystem", Properties: {PerformanceMode: maxIO}}`)
	e := empty(t, first, nil)
	e.Rig = rig.New(t, sandbox.Options{Unknowns: sandbox.Unknowns{EqualRewriteReplaces: true}})
	e.deploy(first, pin("Files", "app"))
	e.Snapshot()
	_, err := e.try(edit(t, first, "Resources.Files.Properties.PerformanceMode", "!Join ['', [max, IO]]"), pin("Files", "app"))
	if err == nil || !strings.Contains(err.Error(), "CloudFormation replaced Files") {
		t.Errorf("got %v", err)
	}
	e.Must(e.Loss())
}

func TestLayoutMustAgreeWithAWS(t *testing.T) {
	e := divided(t, fixture.Small(), nil)
	e.refuses(fixture.Small(), []string{
		"Table is in shop-data, but the layout puts it in network", "splitter plan",
	}, pin("Table", "network"))
	e.refuses(fixture.Small(), []string{"Role is in shop, but the layout puts it in data"}, pin("Role", "data"))
	e.refuses(fixture.Small(), []string{"Table is in shop-data, but the layout puts it in app"}, func(o *deploy.Options) {
		delete(o.Layout.Pins, "Table")
		delete(o.Layout.Units, "Table")
		o.Layout.Stays = append(o.Layout.Stays, "Table")
	})
	e.refuses(fixture.Small(), []string{"the layout has no layer called edge"}, func(o *deploy.Options) {
		o.Layout.Layers, o.Layout.Pins, o.Layout.Units = o.Layout.Layers[:3], nil, nil
	})
	e.refuses(edit(t, fixture.Small(), "Resources.Policy.Type", "AWS::IAM::RolePolicy"), []string{"cannot change its type"})
	e.refuses(e.Region.Stacks()["shop"].Template, []string{"Give the whole template"})
}

func TestOneStackAndMidRunAreRefused(t *testing.T) {
	e := empty(t, fixture.Small(), nil)
	e.Deploy(fixture.Small(), nil)
	e.refuses(fixture.Small(), []string{"still one stack", "splitter plan --stack shop"})
	e.Plan()
	e.Must(e.Apply(migrate.Options{Until: runbook.Orphan}))
	e.refuses(fixture.Small(), []string{"a run is under way", "splitter resume"})
	e.refuses(fixture.Small(), []string{"a run is under way"}, func(o *deploy.Options) { o.DryRun = true })
}

func TestStrangersStackIsLeftAlone(t *testing.T) {
	const theirs = `{"Resources": {"Topic": {"Type": "AWS::SNS::Topic"}}}`
	for name, make := range map[string]func(*env){
		"deployed": func(e *env) { e.Must(e.Region.Deploy("shop-edge", theirs, nil, stack.Settings{})) },
		"rolled back": func(e *env) {
			e.Box.FailNext("shop-edge", sandbox.Create, "Topic", "no")
			_ = e.Region.Deploy("shop-edge", theirs, nil, stack.Settings{})
		},
		"under review": func(e *env) {
			_, err := e.Client.CreateChangeSet(t.Context(), stack.ChangeSetRequest{
				Stack: "shop-edge", Name: "theirs", Type: stack.Create, Template: theirs,
			})
			e.Must(err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := empty(t, fixture.Small(), nil)
			make(e)
			e.refuses(fixture.Small(), []string{"shop-edge exists already, and splitter did not make it"})
			if stacks := e.Region.Stacks(); len(stacks) != 1 {
				t.Errorf("there are %d stacks", len(stacks))
			}
		})
	}
}

func TestDecliningAndDryRunsLeaveNothing(t *testing.T) {
	no, dry := errors.New("no"), func(o *deploy.Options) { o.DryRun = true }
	decline := func(o *deploy.Options) {
		o.Confirm = func(_ context.Context, review deploy.Review) error {
			if review.NewEnvironment {
				return nil
			}
			return no
		}
	}
	fresh := empty(t, fixture.Small(), nil)
	if outcome := fresh.deploy(fixture.Small(), dry); !outcome.NewEnvironment || len(outcome.Passes) != 4 {
		t.Errorf("the dry run gave %+v", outcome)
	}
	if _, err := fresh.try(fixture.Small(), decline); !errors.Is(err, no) || len(fresh.Region.Stacks()) > 0 {
		t.Errorf("got %v, and %d stacks", err, len(fresh.Region.Stacks()))
	}

	e := divided(t, fixture.Small(), nil)
	passes := e.deploy(replacingVersion(t), dry).Passes
	e.wantRan()
	says := func(pass deploy.Pass, action deploy.Action, id string) bool {
		return slices.ContainsFunc(pass.Changes, func(c deploy.Change) bool { return c.Action == action && c.ID == id })
	}
	if len(passes) != 2 || passes[0].Forecast || !says(passes[0], deploy.Replace, "SecurityGroup") ||
		!passes[1].Forecast || !says(passes[1], deploy.Modify, "Function") {
		t.Errorf("the dry run gave %+v", passes)
	}
	e.refuses(replacingVersion(t), []string{"no"}, decline)
	e.wantTidy()
}

func TestVanishedDataStackIsNotMadeAnewUnasked(t *testing.T) {
	e := divided(t, fixture.Small(), nil)
	e.Must(e.Client.SetTerminationProtection(t.Context(), "shop-data", false))
	e.Must(e.Client.DeleteStack(t.Context(), e.Region.Stacks()["shop-data"].ID))
	e.refuses(fixture.Small(), []string{"shop reads Table from shop-data, which is gone"})
	e.deploy(fixture.Small(), allow("Table", "Bucket"))
	e.wantAsMonolith(fixture.Small(), nil)
}

func TestSecretGivenAgainReplacesNothing(t *testing.T) {
	first := edit(t, fixture.Small(), "Parameters.User", "{Type: String, NoEcho: true}",
		"Resources.Db", `{Type: "AWS::RDS::DBInstance", Properties: {Engine: postgres, DBInstanceClass: db.t3.small, MasterUsername: !Ref User}}`)
	user := with(map[string]string{"User": "admin"})
	e := divided(t, first, map[string]string{"User": "admin"})
	next := edit(t, first, "Resources.Db.Properties.DBInstanceClass", "db.t3.large")
	e.deploy(next, user)
	e.wantRan("shop")
	e.refuses(next, []string{"Db", "would be replaced", "MasterUsername"}, with(map[string]string{"User": "root"}))
	e.wantTidy()
}

func TestRenamedStoreCountsAsReplaced(t *testing.T) {
	e := divided(t, fixture.Small(), nil)
	next := strings.NewReplacer(`"Table"`, `"Orders"`).Replace(fixture.Small())
	e.refuses(next, []string{"Table (AWS::DynamoDB::Table) in shop-data", "the new and empty Orders", "--allow-delete Table"})
	if left := e.deploy(next, allow("Table")).LeftBehind; len(left) != 1 || left[0].ID != "Table" {
		t.Errorf("left behind: %v", left)
	}
}
