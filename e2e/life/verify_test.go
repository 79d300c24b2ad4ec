package life_test

import (
	"encoding/json"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cfn"
	"splitter/internal/deploy"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
	"splitter/plan"
)

const streamLink = "/splitter/shop/Table/StreamArn"

func asItIs(t *cfn.Template) *cfn.Template { return t }

func (e *env) link(path string) (logicalID string) {
	for _, r := range e.Region.Resources() {
		if r.PhysicalID == path && r.Owner != "" {
			logicalID = r.LogicalID
		}
	}
	return logicalID
}

func TestVerifyProvesARunUntilTheNextDeploy(t *testing.T) {
	e := account(t).split(shop, shopLayout, nil)
	rig.Contains(t, e.Splitter(0, "verify", "--stack", "shop").Stdout, "the same physical resource as before", "taken by every reader")
	e.Must(e.Region.Edit("shop-edge", "Alerts", "DisplayName", cfn.NewString("by hand")))
	rig.Contains(t, e.Splitter(1, "verify", "--stack", "shop", "--json").Stdout, `"differences": [`, "DisplayName", `"error"`)

	e.deploy(replace(t, shop, "first", "second"))
	var found struct {
		Proved                     bool
		Links, Retained, Protected int
	}
	e.Must(json.Unmarshal([]byte(e.Splitter(0, "verify", "--stack", "shop", "--state", t.TempDir(), "--json").Stdout), &found))
	if found.Proved || found.Links != 3 || found.Retained != 2 || found.Protected != 1 {
		t.Errorf("verify found %+v", found)
	}
}

func TestVerifyNamesTheCauseAndItsRemedyMendsIt(t *testing.T) {
	for name, c := range map[string]struct {
		damage func(e *env)
		says   string
		// first is what the remedy asks for before a deploy.
		first func(e *env)
	}{
		"an overwritten link": {
			damage: func(e *env) { e.Region.SetParameter(streamLink, "wrong") },
			says:   "the link " + streamLink + ` of shop-data has been overwritten with "wrong"`,
		},
		"an overwritten link that its reader has taken": {
			damage: func(e *env) { e.Region.SetParameter(streamLink, "wrong"); e.byHand("shop", asItIs) },
			says:   "and its readers have taken that\n  Delete that parameter",
			first:  func(e *env) { e.Must(e.Region.Destroy("shop-data", e.link(streamLink))) },
		},
		"a deleted link": {
			damage: func(e *env) { e.Must(e.Region.Destroy("shop-data", e.link(streamLink))) },
			says:   "the link " + streamLink + " of shop-data has been deleted",
		},
		"a deleted stack that has no link": {
			damage: func(e *env) { e.deleteByHand("shop-edge") },
			says:   "the stack shop-edge is gone",
		},
		"a deleted source": {
			damage: func(e *env) { e.deleteByHand("shop") },
			says:   "the stack shop is gone",
		},
		"a lost tombstone": {
			damage: func(e *env) {
				e.byHand("shop", func(t *cfn.Template) *cfn.Template { return t.WithEntry("Resources", plan.TombstoneOf(t), nil) })
			},
			says: "shop has lost its tombstone",
		},
		"a reader that missed a new value": {
			damage: func(e *env) {
				e.use(replace(e.T, shop, "KEYS_ONLY", "NEW_IMAGE"))
				e.Must(e.Region.Deploy("shop-data",
					replace(e.T, e.Region.Stacks()["shop-data"].Template, "KEYS_ONLY", "NEW_IMAGE"), nil, stack.Settings{}))
			},
			says: "shop missed the new value of the link " + streamLink,
		},
		"no termination protection": {
			damage: func(e *env) { e.Must(e.Client.SetTerminationProtection(e.T.Context(), "shop-data", false)) },
			says:   "shop-data holds data, and its termination protection is off",
		},
		"no Retain": {
			damage: func(e *env) {
				e.byHand("shop-data", func(t *cfn.Template) *cfn.Template {
					return t.WithEntry("Resources", "Table", t.Root.Get("Resources", "Table").Without("DeletionPolicy"))
				})
			},
			says: "shop-data no longer has the DeletionPolicy Retain on Table",
		},
		"an original that is still set aside": {
			damage: func(e *env) {
				o := e.use(replace(e.T, shop, "{Type: AWS::S3::Bucket}", "{Type: AWS::S3::Bucket, Properties: {BucketName: new}}")).
					options("Bucket")
				o.NoRollback = true
				e.Box.FailNext("shop", sandbox.Update, "", "a hook said no")
				_, err := deploy.Run(e.T.Context(), e.Session(), o)
				e.says(err, "a hook said no")
			},
			says: "a deploy set the old Bucket of shop-data aside",
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := account(t).create(shop, shopLayout)
			c.damage(e)
			e.unchanged(func() {
				_, err := e.verify()
				e.says(err, c.says)
			})
			if c.first != nil {
				c.first(e)
			}
			_, err := e.deploy(e.template).verify()
			e.Must(err)
		})
	}
}

func TestVerifyFindsTheWholeTemplateOverTheSource(t *testing.T) {
	e := account(t).create(shop, shopLayout)
	e.byHand("shop", func(t *cfn.Template) *cfn.Template { return t.WithEntry("Resources", plan.TombstoneOf(t), nil) })
	e.Deploy(shop, nil)
	_, err := e.verify()
	e.says(err, "shop has lost its tombstone", "shop and shop-data both have Table, Bucket")
}

func TestVerifyGoesByTheReadersWhereItMayNotDetectDrift(t *testing.T) {
	e := account(t).create(shop, shopLayout)
	e.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
		if call.Action == "DetectStackDrift" || call.Service == "s3" {
			return sandbox.AccessDenied
		}
		return sandbox.NoFault
	})
	found, err := e.verify()
	e.Must(err)
	rig.Contains(t, strings.Join(found.Notes, ""), "could not check 1 link")
	e.Region.SetParameter(streamLink, "wrong")
	_, err = e.verify()
	e.says(err, "it has been overwritten, or they missed its new value")
}

func TestVerifyFollowsALayerThatIsRenamed(t *testing.T) {
	e := account(t).split(shop, shopLayout, nil)
	_, _, err := e.TryPlan(replace(t, shopLayout, "edge", "alarms"), migrate.Given{})
	e.Must(err)
	e.Must(e.Apply(migrate.Options{}))
	_, err = e.verify()
	e.Must(err)
	e.deleteByHand("shop-alarms")
	_, err = e.verify()
	e.says(err, "the stack shop-alarms is gone")
}

func TestVerifyOfWhatIsNotSplit(t *testing.T) {
	e := account(t)
	rig.Contains(t, e.Splitter(1, "verify", "--stack", "shop").Stderr, "there is no stack called shop")
	e.Deploy(shop, nil)
	_, err := e.verify()
	e.says(err, "shop is one stack")
}

func TestStatusMissesAStackThatIsGone(t *testing.T) {
	const allIsWell = "Every resource has an owner"
	for name, e := range map[string]*env{"split": account(t).split(shop, shopLayout, nil), "created": account(t).create(shop, shopLayout)} {
		rig.Contains(t, e.Splitter(0, "status", "--stack", "shop").Stdout, allIsWell)
		e.deleteByHand("shop-data")
		said := e.Splitter(0, "status", "--stack", "shop").Stdout
		if rig.Contains(t, said, "the stack shop-data is gone"); strings.Contains(said, allIsWell) {
			t.Errorf("%s: %s", name, said)
		}
	}
}

func TestStatusListsAStackThatADeployMade(t *testing.T) {
	e := account(t).split(shop, shopLayout, nil)
	e.Write("splitter.yaml", "layers: [data, app, edge, jobs]\nresources: {data: [Table, Bucket], edge: [Alerts], jobs: [Jobs]}\n")
	e.deploy(shop + "  Jobs: {Type: AWS::SQS::Queue}\n")
	rig.Contains(t, e.Splitter(0, "status", "--stack", "shop").Stdout, "shop-jobs", "all, and it has been deployed to since")
}

func TestDeploySaysWhatItMendsAndTakesBack(t *testing.T) {
	const spare = "  Spare: {Type: AWS::DynamoDB::Table}\n"
	e := account(t).split(shop+spare, strings.Replace(shopLayout, "Table", "Table, Spare", 1), nil).deploy(shop)
	e.Must(e.Client.SetTerminationProtection(t.Context(), "shop-data", false))
	result := e.Splitter(0, "deploy", "--stack", "shop", "--template", e.Write("next.yaml", shop+spare), "--yes")
	rig.Contains(t, strings.Join(strings.Fields(result.Output()), " "),
		"shop-data: termination protection turned on", "is taken back, with what it holds: Spare")
}

func TestARefusedRollbackFirstOffersTheSafeWay(t *testing.T) {
	e := account(t).split(shop, shopLayout, nil).deploy(replace(t, shop, "first", "second"))
	e.Snapshot()
	err := e.RollBack(migrate.Options{})
	e.says(err, "Edit the layout", "To roll back all the same")
	if text := err.Error(); strings.Index(text, "Edit the layout") > strings.Index(text, "To roll back all the same") {
		t.Errorf("the safe way is not the first: %s", text)
	}
	_, _, err = e.TryPlan("format: 2\nmax: 300\nlayers: [app]\n", migrate.Given{})
	e.Must(err)
	e.Must(e.Apply(migrate.Options{}))
	if e.Must(e.Harm()); len(e.Region.Stacks()) != 1 {
		t.Errorf("the advice leaves %d stacks", len(e.Region.Stacks()))
	}
}
