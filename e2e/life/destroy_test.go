package life_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/deploy"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
	"splitter/internal/testenv"
	"splitter/plan"
)

// refusesToDestroy requires that a dry run and a destroy both say these words, and that nothing changes.
func (e *env) refusesToDestroy(allow []string, words ...string) {
	e.T.Helper()
	e.unchanged(func() {
		for _, dryRun := range []bool{true, false} {
			o := e.options(allow...)
			o.DryRun = dryRun
			_, err := deploy.Destroy(e.T.Context(), e.Session(), o)
			e.says(err, words...)
		}
	})
}

var everything = []string{"*"}

func TestDestroyFromTheCommandLine(t *testing.T) {
	e := account(t).create(shop+"  Audit: {Type: AWS::S3::Bucket, DeletionPolicy: Retain}\n", shopLayout)
	destroy := []string{"destroy", "--stack", "shop", "--template", "shop.yaml"}
	e.unchanged(func() {
		rig.Contains(t, e.Splitter(1, append(destroy, "--yes", "--allow-delete", "Ta*")...).Stderr,
			"these hold data and would be deleted: Bucket\n")
		destroy = append(destroy, "--allow-delete", "Ta*,*ket")
		rig.Contains(t, e.Splitter(1, destroy...).Stderr, "Add --yes")
		rig.Contains(t, e.Splitter(0, append(destroy, "--dry-run")...).Stdout,
			"These HOLD DATA", "Table", "These are retained", "Audit", "then shop-data")
	})
	rig.Contains(t, e.Splitter(0, append(destroy, "--yes")...).Stdout, "Destroyed", "Left behind", "Audit")
	e.wantAlive("Audit")
	rig.Contains(t, e.Splitter(0, append(destroy, "--yes")...).Stdout, "Nothing to destroy")
	_, err := e.create(shop, shopLayout).verify()
	e.Must(err)
}

func TestEveryTrapEndsAsItsOneStackDoes(t *testing.T) {
	eachTrap(t, func(t *testing.T, template string) {
		one, e := account(t), account(t)
		one.Deploy(template, one.Invent(template)).Must(one.Client.DeleteStack(t.Context(), "shop"))
		e.split(template, "", e.Invent(template)).destroy("*")
		e.wantAlive(one.alive())
		for _, kind := range []sandbox.EffectKind{sandbox.Snapshotted, sandbox.Emptied, sandbox.CustomDelete, sandbox.DeleteFailed} {
			if got, want := e.had(kind), one.had(kind); !slices.Equal(got, want) {
				t.Errorf("%v were %s, and in one stack %v", got, kind, want)
			}
		}
	})
}

// tangled has stacks that need each other, so that neither can simply be deleted first.
const (
	tangled = `Parameters: {Stage: {Type: String, Default: prod}}
Conditions: {IsProd: !Equals [!Ref Stage, prod]}
Resources:
  Vpc: {Type: AWS::EC2::VPC, Properties: {CidrBlock: 10.0.0.0/16}}
  Group: {Type: AWS::EC2::SecurityGroup, Properties: {VpcId: !Ref Vpc, GroupDescription: shop}}
  Db:
    Type: AWS::RDS::DBInstance
    Properties: {Engine: postgres, VPCSecurityGroups: [!GetAtt Group.GroupId]}
  Table: {Type: AWS::DynamoDB::Table, DeletionPolicy: !If [IsProd, Retain, Delete]}
  Worker:
    Type: AWS::Lambda::Function
    Properties: {Environment: {Variables: {DB: !Ref Db, TABLE: !Ref Table}}}
`
	tangledLayout = "layers: [data, app]\nresources: {data: [Db, Table], app: [Vpc, Group, Worker]}\n"
)

func preview(t *testing.T) *env {
	e := account(t)
	e.Write("splitter.yaml", tangledLayout)
	o := e.use(tangled).options()
	o.Parameters = map[string]string{"Stage": "preview"}
	_, err := deploy.Run(t.Context(), e.Session(), o)
	e.Must(err)
	return e
}

func TestDestroyGoesByTheDeployedParameters(t *testing.T) {
	e := account(t).create(tangled, tangledLayout)
	e.destroy("Db")
	e.wantAlive("Table")
}

func TestDestroyCanBeKilledAtEveryCall(t *testing.T) {
	for at, wasKilled := int32(1), true; wasKilled; at++ {
		for _, fault := range []sandbox.Fault{sandbox.ExpiredToken, sandbox.DropReply} {
			e := preview(t)
			ctx, kill := context.WithCancel(t.Context())
			var calls atomic.Int32
			e.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
				if ctx.Err() != nil {
					return sandbox.ExpiredToken
				} else if call.Changing && calls.Add(1) == at {
					kill()
					return fault
				}
				return sandbox.NoFault
			})
			_, _ = e.destroyWith(ctx, "*") // a kill after the last change leaves nothing to report
			wasKilled = ctx.Err() != nil
			kill()
			e.Box.Intercept(nil)
			e.destroy("*")
			if e.wantAlive(""); fmt.Sprint(e.had(sandbox.Snapshotted), e.had(sandbox.DeleteFailed)) != "[Db] []" {
				t.Fatalf("killed at call %d: snapshots of %v, and %v not deleted",
					at, e.had(sandbox.Snapshotted), e.had(sandbox.DeleteFailed))
			}
		}
	}
}

func TestDestroyLiftsOnlyItsOwnProtection(t *testing.T) {
	const storeInTheSource = "layers: [data, app, edge]\nresources: {data: [Table], app: [Bucket], edge: [Alerts]}\n"
	lift := func(e *env, name string) { e.Must(e.Client.SetTerminationProtection(t.Context(), name, false)) }
	t.Run("that of a source which holds data", func(t *testing.T) {
		for _, e := range []*env{account(t).create(shop, storeInTheSource), account(t).split(shop, storeInTheSource, nil)} {
			if !e.deploy(replace(t, shop, "first", "second")).Region.Stacks()["shop"].Settings.TerminationProtection {
				t.Fatal("the source is not protected")
			}
			e.destroy("*")
		}
	})
	t.Run("not that which the source had before", func(t *testing.T) {
		e := account(t).use(shop)
		e.Must(e.Region.Deploy("shop", shop, nil, stack.Settings{TerminationProtection: true}))
		e.splitDeployed(storeInTheSource, nil).deploy(replace(t, shop, "first", "second"))
		e.refusesToDestroy(everything, "shop has termination protection that splitter did not set")
		lift(e, "shop")
		e.destroy("*")
	})
	t.Run("not that which someone has put on a target", func(t *testing.T) {
		e := account(t).create(shop, shopLayout)
		e.Must(e.Client.SetTerminationProtection(t.Context(), "shop-edge", true))
		e.refusesToDestroy(everything, "shop-edge has termination protection")
	})
}

func TestDestroyIsNotStoppedByAStackPolicyOrAnAlarm(t *testing.T) {
	e := account(t).create(tangled, tangledLayout)
	for name, s := range e.Region.Stacks() {
		alarm := stack.Trigger{ARN: "arn:aws:cloudwatch:us-east-1:123456789012:alarm:errors", Type: "AWS::CloudWatch::Alarm"}
		e.Must(e.Region.Deploy(name, s.Template+"Outputs: {Edited: {Value: by hand}}\n", nil, stack.Settings{
			Policy:   `{"Statement": [{"Effect": "Allow", "NotAction": "Update:Delete", "Principal": "*", "Resource": "*"}]}`,
			Rollback: &stack.RollbackTriggers{Alarms: []stack.Trigger{alarm}},
		}))
	}
	e.refusesToDestroy(nil, "Db")
	e.Box.FailNext("shop", sandbox.Delete, "Vpc", "it is in use")
	_, err := e.destroyWith(t.Context(), "*")
	e.says(err, "it is in use")
	if triggers := e.Region.Stacks()["shop"].Settings.Rollback; triggers != nil && len(triggers.Alarms) > 0 {
		t.Error("an alarm could still roll the source back")
	}
	e.destroy("*")
	e.wantAlive("Table")
}

func TestDestroyGatesDataThatTheTemplateDoesNotShow(t *testing.T) {
	e := account(t)
	e.Box.S3().Put("artifacts", "child.yaml",
		[]byte("Resources: {Cache: {Type: 'AWS::DynamoDB::Table'}, Kept: {Type: 'AWS::S3::Bucket', DeletionPolicy: Retain}}"))
	e.create(shop+"  Child: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: 'https://artifacts.s3.amazonaws.com/child.yaml'}}\n", shopLayout)
	e.refusesToDestroy([]string{"Table", "Bucket"}, "would be deleted: Child/Cache\n")
	left := e.destroy("Table", "Bucket", "Child/C*").LeftBehind
	if e.wantAlive("Kept"); len(left) != 1 || left[0].ID != "Child/Kept" || left[0].PhysicalID == stack.Masked {
		t.Errorf("it lists %+v", left)
	}
}

func TestDestroyKeepsWhatTheTemplateRetains(t *testing.T) {
	e := account(t).create(shop+"  Jobs: {Type: AWS::SQS::Queue}\n", shopLayout)
	e.use(replace(t, replace(t, e.template, "S3::Bucket}", "S3::Bucket, DeletionPolicy: Retain}"),
		"Queue}", "Queue, DeletionPolicy: Retain}"))
	e.destroy("Table")
	e.wantAlive("Bucket Jobs")
}

func TestDestroyDoesNotEmptyARetainedBucketUnasked(t *testing.T) {
	e := account(t)
	template := rig.Read(t, testenv.Trap("auto-delete-bucket"))
	e.split(template, "", e.Invent(template))
	retained := e.options().Template
	for _, r := range retained.Resources() {
		if r.Type == "AWS::S3::Bucket" {
			retained = retained.WithEntry("Resources", r.ID, plan.Retained(r.Node, "DeletionPolicy"))
		}
	}
	e.use(retained.Text()).refusesToDestroy(nil, "is retained, but deleting", "would empty it")
}

func TestDestroyDeletesWhatDeploysLeftBehind(t *testing.T) {
	const more = "  Db: {Type: AWS::RDS::DBInstance}\n  Old: {Type: AWS::S3::Bucket}\n  Gone: {Type: AWS::S3::Bucket}\n  Adopted: {Type: AWS::S3::Bucket}\n"
	e := account(t).create(shop+more, replace(t, shopLayout, "Bucket]", "Bucket, Db, Old, Gone, Adopted]")).deploy(shop)
	for _, r := range e.Region.Resources() {
		if r.LogicalID == "Gone" || r.LogicalID == "Adopted" {
			template := "Resources: {Theirs: {Type: 'AWS::S3::Bucket', DeletionPolicy: Delete}}"
			cs, err := e.Client.CreateChangeSet(t.Context(), stack.ChangeSetRequest{
				Stack: r.LogicalID, Name: "import", Type: stack.Import, Template: template,
				Imports: []stack.ResourceImport{{LogicalID: "Theirs", Type: r.Type, Identifier: r.Identifier}},
			})
			e.Must(err)
			e.Must(e.Client.ExecuteChangeSet(t.Context(), cs))
		}
	}
	e.deleteByHand("Gone")
	found, err := e.verify()
	if e.Must(err); len(found.LeftBehind) != 4 {
		t.Errorf("verify lists %+v", found.LeftBehind)
	}
	e.refusesToDestroy([]string{"Table", "Bucket"}, "would be deleted: Adopted, Db, Old\n")
	outcome, err := e.destroyWith(t.Context(), "*")
	e.Must(err)
	if e.wantAlive("Adopted"); len(e.had(sandbox.Snapshotted)) != 1 || len(outcome.LeftBehind) > 0 {
		t.Errorf("snapshots of %v, and it lists %+v", e.had(sandbox.Snapshotted), outcome.LeftBehind)
	}
}

func TestDestroyWithAnotherVersionOfTheTemplate(t *testing.T) {
	e := account(t).create(shop+"  Db: {Type: AWS::RDS::DBInstance, DeletionPolicy: Snapshot}\n",
		replace(t, shopLayout, "Bucket]", "Bucket, Db]"))
	e.use("Resources: {Other: {Type: 'AWS::SNS::Topic'}}").refusesToDestroy(everything,
		"the template declares none of the resources of shop")
	outcome := e.use(shop).destroy("*")
	rig.Contains(t, strings.Join(outcome.Notes, ""), "The template lacks Db")
	if e.wantAlive(""); len(e.had(sandbox.Snapshotted)) != 1 {
		t.Error("the database went with no snapshot")
	}
}

func TestDestroyKeepsWhatTheDeployedVersionKept(t *testing.T) {
	const (
		head = "Parameters: {Stage: {Type: String, Default: prod}}\nConditions: {Prod: !Equals [!Ref Stage, prod]}\n"
		more = "  Once: {Type: AWS::S3::Bucket, DeletionPolicy: RetainExceptOnCreate}\n" +
			"  InProd: {Type: AWS::S3::Bucket, DeletionPolicy: !If [Prod, Retain, Delete]}\n" +
			"  Disk: {Type: AWS::EC2::Volume, DeletionPolicy: Snapshot}\n"
		layout = "layers: [data, app]\nresources: {data: [Table, Bucket, Once, InProd, Disk]}\n"
	)
	careless := shop + "  Once: {Type: AWS::S3::Bucket}\n  InProd: {Type: AWS::S3::Bucket}\n  Disk: {Type: AWS::EC2::Volume}\n"
	for name, toTheEnd := range map[string]func(e *env){
		"a template with other policies": func(e *env) { e.use(careless) },
		"a template that lacks them":     func(e *env) { e.use(shop) },
		"a deploy that removed them":     func(e *env) { e.deploy(shop) },
		"a second run": func(e *env) {
			e.splitDeployed("layers: [data, old, app]\nresources: {data: [Table, Bucket], old: [Once, InProd, Disk]}\n", nil).use(careless)
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := account(t).split(head+shop+more, layout, nil)
			toTheEnd(e)
			rig.Contains(t, strings.Join(e.destroy("*").Notes, ""), "first takes a snapshot of", "Disk")
			if e.wantAlive("InProd Once"); len(e.had(sandbox.Snapshotted)) != 1 {
				t.Error("the volume went with no snapshot")
			}
		})
	}
}

func TestDestroyKeepsAnOriginalThatItsVersionRetained(t *testing.T) {
	named := func(name string) string {
		return shop + "  Files: {Type: AWS::S3::Bucket, UpdateReplacePolicy: Retain, Properties: {BucketName: " + name + "}}\n"
	}
	e := account(t).create(named("first"), replace(t, shopLayout, "Bucket]", "Bucket, Files]")).use(named("second"))
	_, err := deploy.Run(t.Context(), e.Session(), e.options("Files"))
	e.Must(err)
	if left := e.deploy(shop).destroy("*").LeftBehind; len(left) != 1 || left[0].PhysicalID != "first" {
		t.Errorf("it lists %+v", left)
	}
	e.wantAlive("Files")
}

func TestDestroySaysThatAStackWasDeletedByHand(t *testing.T) {
	e := account(t).create(shop, shopLayout)
	e.deleteByHand("shop-data")
	rig.Contains(t, strings.Join(e.destroy().Notes, ""), "shop-data is gone already", "yours to delete")
	e.wantAlive("Bucket Table")
}

func TestALayerIsNotTakenForAnEnvironment(t *testing.T) {
	e := account(t).create(shop, shopLayout)
	e.Stack = "shop-data"
	const words = "shop-data is the data layer of shop"
	e.refusesToDestroy(everything, words, "--stack shop")
	_, err := e.verify()
	e.says(err, words)
}

func TestDestroyStopsAtAResourceThatCannotBeDeleted(t *testing.T) {
	e := account(t).create(shop, shopLayout)
	e.Box.FailNext("shop-data", sandbox.Delete, "Bucket", "the bucket is not empty")
	_, err := e.destroyWith(t.Context(), "*")
	e.says(err, "the bucket is not empty", "Run it again")
	e.refusesToDestroy(nil, "Bucket")
	e.destroy("*")
	e.wantAlive("")
}

func TestDestroyFailsIfACleanupGaveUpOnAResource(t *testing.T) {
	e := preview(t)
	e.Box.FailNext("shop", sandbox.Delete, "Worker", "it is replicated")
	outcome, err := e.destroyWith(t.Context(), "*")
	if e.says(err, "Worker could not be deleted"); len(outcome.LeftBehind) != 1 {
		t.Errorf("it lists %+v", outcome.LeftBehind)
	}
}

func TestDestroyDeletesNothingIfPoliciesAreNotStored(t *testing.T) {
	e := (&env{Rig: rig.New(t, sandbox.Options{Unknowns: sandbox.Unknowns{PolicyEditNotStored: true}})})
	e.create(shop+"  Jobs: {Type: AWS::SQS::Queue}\n", shopLayout).use(replace(t, e.template, "Queue}", "Queue, DeletionPolicy: Retain}"))
	before := e.alive()
	_, err := e.destroyWith(t.Context(), "*")
	e.says(err, "DeletionPolicy of Jobs in shop, and did not store it")
	e.wantAlive(before)
}

func TestDestroyClearsAFirstDeployThatFailed(t *testing.T) {
	e := account(t)
	e.Write("splitter.yaml", shopLayout)
	o := e.use(shop).options()
	o.NoRollback = true
	e.Box.FailNext("shop", sandbox.Create, "Worker", "no such image")
	_, err := deploy.Run(t.Context(), e.Session(), o)
	e.says(err, "no such image")
	e.destroy("*")
	e.wantAlive("")
}

func TestDestroyLeavesOtherStacksAlone(t *testing.T) {
	e := account(t).use(shop)
	e.Write("splitter.yaml", shopLayout)
	e.Deploy(shop, nil)
	e.refusesToDestroy(everything, "shop is one stack")
	e.deleteByHand("shop")
	e.Stack = "shop-pr"
	e.create(shop, shopLayout)
	e.Stack = "shop"
	e.create(shop, shopLayout).Must(e.Region.Deploy("shop-network",
		"Resources: {Theirs: {Type: 'AWS::SNS::Topic'}}", nil, stack.Settings{}))
	_, err := e.destroyWith(t.Context(), "*")
	if e.Must(err); len(e.Region.Stacks()) != 4 {
		t.Errorf("%d stacks are left", len(e.Region.Stacks()))
	}
}
