package stacks_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cfn"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
)

// Each test asserts the right outcome in its trap's header. That nothing is replaced, deleted,
// emptied or given another value at any step is asserted for all of them, by split.

func TestTrapAttachedPolicies(t *testing.T) {
	j := deployed(t, trapText(t, "attached-policies"), nil)
	j.splitWith("resources:\n  data: [Jobs, OrderEvents]\n", migrate.Given{})
	j.owns("shop-data", "Receipts", "ReceiptsPolicy", "Jobs")
	j.owns("shop", "WorkerAccess", "JobsPolicy")
	j.equal(j.live("WorkerAccess").Properties.Get("PolicyName").Scalar(), "read-receipts")
	j.rollBack()
}

func TestTrapAutoDeleteBucket(t *testing.T) {
	j := deployed(t, trapText(t, "auto-delete-bucket"), nil)
	j.split()
	j.owns("shop-data", "Uploads")
	j.owns("shop", "PurgeUploads", "PurgeFunction")
	rig.Contains(t, strings.Join(j.plan.Risks, "\n"), "PurgeUploads", "Uploads", "empt")
	j.equal(j.final("shop").Root.Get("Resources", "PurgeUploads", "DeletionPolicy").Scalar(), "Retain")
	j.rollBack()
}

func TestTrapCDKShaped(t *testing.T) {
	j := deployed(t, trapText(t, "cdk-shaped"), nil)
	j.split()
	j.owns("shop-data", "Orders7C1E52A0")
	moved, _ := j.final("shop-data").Resource("Orders7C1E52A0")
	j.equal(moved.Path(), "shop/Orders/Resource")
	j.eachSent(func(operation sandbox.Operation, sent *cfn.Template) {
		if sent.Has("CDKMetadata") != (operation.Stack == "shop") {
			t.Errorf("CDKMetadata is misplaced in a template of %s", operation.Stack)
		}
		if _, declared := sent.Parameter("BootstrapVersion"); sent.Section("Rules") != nil && !declared {
			t.Errorf("a template of %s has the rule without its parameter", operation.Stack)
		}
		if function, ok := sent.Resource("ApiD03F88B2"); ok {
			j.equal(function.Node.Get("DependsOn").JSON(), `["ApiServiceRoleDefaultPolicy9A66E1C4","ApiServiceRole41B09D3F"]`)
		}
	})
	rig.Contains(t, strings.Join(j.plan.Risks, "\n"), "must change before the next cdk deploy", "splitter deploy")
}

func TestTrapCompositeIdentifiers(t *testing.T) {
	j := deployed(t, trapText(t, "composite-identifiers"), nil)
	j.Must(j.tryPlan("", migrate.Given{}))
	j.Must(j.Apply(migrate.Options{Until: "retain"}))
	saved := rig.Read(t, j.Session().Store.Location()+"/journal.json")
	rig.Contains(t, saved, j.variable("Worker", "ALLOCATION"))
	if gaps := j.Region.Gaps(); len(gaps) > 0 {
		t.Errorf("%s left before every identifier was known", gaps[0].LogicalID)
	}
	j.Must(j.Apply(migrate.Options{}))
	j.unharmed()
	j.owns("shop-network", "Vpc", "SubnetA", "ExtraRange", "Gateway", "GatewayLink", "Routes", "DefaultRoute", "SubnetRoutes", "Address")
	j.equal(j.variable("Worker", "PUBLIC_IP"), j.live("Address").PhysicalID)
	j.eachSent(func(operation sandbox.Operation, sent *cfn.Template) {
		for _, r := range sent.Resources() {
			for _, id := range r.Node.Get("DependsOn").Strings() {
				if !sent.Has(id) {
					t.Errorf("in %s, %s depends on %s", operation.Stack, r.ID, id)
				}
			}
		}
	})
	j.equal(j.final("shop-network").Root.Get("Resources", "DefaultRoute", "DependsOn").Scalar(), "GatewayLink")
	j.rollBack()
}

func TestTrapConditions(t *testing.T) {
	for name, parameters := range map[string]map[string]string{"defaults": nil, "other values": {"Stage": "test", "Archiving": "enabled"}} {
		t.Run(name, func(t *testing.T) {
			j := deployed(t, trapText(t, "conditions"), parameters)
			j.split()
			j.owns("shop-data", "Orders")
			j.equal(j.variable("Worker", "ARCHIVE"), "none")
			if slices.ContainsFunc(j.Region.Resources(), func(r sandbox.Resource) bool { return r.Type == "AWS::S3::Bucket" }) {
				t.Error("Archive was created")
			}
			j.nowhere("/splitter/shop/Archive")
			if recovers := j.live("Orders").Properties.Get("PointInTimeRecoverySpecification") != nil; recovers != (parameters == nil) {
				t.Errorf("point-in-time recovery is %v", recovers)
			}
			for name, was := range j.Region.Stacks()["shop"].Parameters {
				if name == "Stage" || name == "Archiving" {
					j.equal(j.Region.Stacks()["shop-data"].Parameters[name].Value, was.Value)
				}
			}
		})
	}
}

func TestTrapDNSRecords(t *testing.T) {
	j := deployed(t, trapText(t, "dns-records"), nil)
	j.split()
	j.owns("shop-network", "Vpc")
	j.owns("shop-data", "Files")
	j.stays("ApiRecord", "cannot be imported")
	j.stays("OtherRecords", "cannot be imported")
	j.rollBack()
}

func TestTrapExportInUse(t *testing.T) {
	const importer = `Resources:
  Group:
    Type: AWS::EC2::SecurityGroup
    Properties: {GroupDescription: !ImportValue shop-OrdersArn, VpcId: !ImportValue shop-VpcId}`
	j := deployed(t, trapText(t, "export-in-use"), nil)
	j.Must(j.Region.Deploy("reports", importer, nil, stack.Settings{}))
	before := j.Region.Stacks()["shop"].Outputs
	j.Box.Intercept(func(sandbox.Call) sandbox.Fault {
		outputs := j.Region.Stacks()["shop"].Outputs
		for name, was := range before {
			if outputs[name] != was {
				t.Errorf("the output %s became %v", name, outputs[name])
			}
		}
		return sandbox.NoFault
	})
	j.split()
	j.owns("shop-network", "Vpc")
	j.owns("shop-data", "Orders")
	j.rollBack()
	if len(before) != 4 || slices.ContainsFunc(j.sent(), func(o sandbox.Operation) bool { return o.Stack == "reports" }) {
		t.Errorf("the importing stack was touched, or outputs are missing: %v", before)
	}
}

func TestTrapGeneratedNames(t *testing.T) {
	j := deployed(t, trapText(t, "generated-names"), nil)
	j.split()
	j.owns("shop-data", "Orders", "Invoices", "Images")
	j.eachSent(func(operation sandbox.Operation, sent *cfn.Template) {
		for _, name := range []string{"TableName", "BucketName", "RepositoryName"} {
			if cfn.Uses(sent.Root, name) {
				t.Errorf("a template of %s has a %s", operation.Stack, name)
			}
		}
	})
	j.deployAgain()
}

// deployAgain requires that deploying each final template starts no operation.
func (j *journey) deployAgain() {
	j.T.Helper()
	before := len(j.Region.Operations())
	for name, s := range j.Region.Stacks() {
		parameters := map[string]string{}
		for key, p := range s.Parameters {
			parameters[key] = p.Value
		}
		j.Must(j.Region.Deploy(name, s.Template, parameters, s.Settings))
	}
	if after := j.Region.Operations(); len(after) > before {
		j.T.Errorf("deploying %s again changed it", after[before].Stack)
	}
}

func TestTrapGeneratedSecret(t *testing.T) {
	j := deployed(t, trapText(t, "generated-secret"), nil)
	before := j.live("DbSecret")
	j.split()
	j.owns("shop-data", "DbSecret", "Database")
	after := j.live("DbSecret")
	j.equal(after.PhysicalID+after.SecretVersion+after.SecretValue, before.PhysicalID+before.SecretVersion+before.SecretValue)
	value, err := cfn.ParseDocument(after.SecretValue)
	j.Must(err)
	j.equal(value.Get("username").Scalar(), "shop_owner")
	rig.Contains(t, after.SecretValue, `"host"`, `"port"`)
	j.nowhere(value.Get("password").Scalar())
	j.rollBack()
}

func TestTrapLatestAMI(t *testing.T) {
	const key = "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64"
	for _, when := range []string{"before the plan", "after the plan", "in mid-run"} {
		t.Run(when, func(t *testing.T) {
			j := start(t, sandbox.Options{})
			moveOn := func(now string) {
				if now == when {
					j.Region.SetParameter(key, "ami-0new")
				}
			}
			j.Region.SetParameter(key, "ami-0old")
			j.Deploy(trapText(t, "latest-ami"), nil)
			moveOn("before the plan")
			j.Must(j.tryPlan("", migrate.Given{}))
			moveOn("after the plan")
			j.Must(j.Apply(migrate.Options{Until: "retain"}))
			moveOn("in mid-run")
			j.Must(j.Apply(migrate.Options{}))
			j.unharmed()
			j.owns("shop-network", "Vpc", "SubnetA")
			j.equal(j.live("Ledger").Properties.Get("ImageId").Scalar(), "ami-0old")
			if when == "before the plan" {
				rig.Contains(t, strings.Join(j.plan.Risks, "\n"), "LatestImage", "ami-0old", "ami-0new")
			}
			j.Must(j.RollBack(migrate.Options{}))
			j.unharmed()
		})
	}
}

func TestTrapNoEchoParameters(t *testing.T) {
	values := map[string]string{"PartnerToken": "token-7f3a9c1e", "WebhookKey": "key-52d80b64"}
	for name, given := range map[string]map[string]string{"without the value": nil, "with it": {"PartnerToken": values["PartnerToken"]}} {
		t.Run(name, func(t *testing.T) {
			j := deployed(t, trapText(t, "noecho-parameters"), values)
			j.splitWith("", migrate.Given{Parameters: given})
			j.owns("shop-data", "Orders")
			if given == nil {
				j.stays("PartnerSecret", "PartnerToken")
			} else {
				j.owns("shop-data", "PartnerSecret")
			}
			j.equal(j.live("PartnerSecret").SecretValue, `{"token": "token-7f3a9c1e"}`)
			j.equal(j.variable("Api", "WEBHOOK_KEY"), values["WebhookKey"])
			j.rollBack()
			for _, operation := range j.sent() {
				if slices.Contains(slices.Collect(maps.Values(operation.Parameters)), stack.Masked) {
					t.Errorf("%s was sent the mask", operation.Stack)
				}
			}
			j.nowhere(values["PartnerToken"])
			j.nowhere(values["WebhookKey"])
		})
	}
}

func TestTrapNonASCIIText(t *testing.T) {
	text := trapText(t, "non-ascii-text")
	t.Run("without the true text", func(t *testing.T) {
		j := deployed(t, text, nil)
		j.refused(j.try(""), "--template")
	})
	t.Run("with it", func(t *testing.T) {
		j := deployed(t, text, nil)
		j.splitWith("", migrate.Given{Template: j.parse(text)})
		j.owns("shop-data", "Menu")
		j.equal(j.variable("Api", "GREETING"), "いらっしゃいませ")
		j.equal(j.live("Menu").Properties.Get("Tags").Index(0).Get("Value").Scalar(), "Équipe données")
		j.equal(j.live("MenuReaders").Properties.Get("Description").Scalar(), "Menu table – read only")
		j.rollBack()
	})
	t.Run("only a real question mark", func(t *testing.T) {
		j := deployed(t, strings.Map(func(r rune) rune { return min(r, 'z') }, strings.ReplaceAll(text, "|", ">")), nil)
		j.split()
		j.equal(j.variable("Api", "HELP_URL"), "https://example.com/help?topic=menu")
	})
}

func TestTrapSAMTransform(t *testing.T) {
	j := deployed(t, trapText(t, "sam-transform"), nil)
	j.split()
	j.owns("shop-data", "Orders")
	j.owns("shop", "Sessions", "Worker", "WorkerRole", "WorkerChanges")
	j.equal(j.live("Worker").Properties.Get("Timeout").Scalar(), "20")
	j.equal(strings.Join(j.final("shop").Transforms(), " "), cfn.Serverless)
	j.rollBack()
}

func TestTrapSecurityGroupCycle(t *testing.T) {
	j := deployed(t, trapText(t, "security-group-cycle"), nil)
	j.split()
	j.owns("shop-network", "AppGroup", "CacheGroup")
	j.owns("shop-data", "Cache")
	j.equal(j.live("AppToCache").Properties.Get("FromPort").Scalar(), "6379")
	order := []string{"shop-network", "shop-data", "shop"}
	for i, name := range order {
		for _, p := range j.Region.Stacks()[name].Parameters {
			if path := strings.Split(p.Value, "/"); p.Resolved != "" && !slices.Contains(order[:i], j.Owner(path[3])) {
				t.Errorf("%s reads %s, which is not from an earlier stack", name, p.Value)
			}
		}
	}
	j.rollBack()
}

func TestTrapStackNameInNames(t *testing.T) {
	j := deployed(t, trapText(t, "stack-name-in-names"), nil)
	j.split()
	j.owns("shop-data", "Orders", "OrdersKey", "OrdersKeyAlias")
	j.equal(j.live("Orders").PhysicalID, "shop-orders")
	j.equal(j.live("OrdersKeyAlias").PhysicalID, "alias/shop-orders")
	j.equal(j.live("Jobs").Properties.Get("QueueName").Scalar(), "shop-jobs")
	j.equal(j.live("Worker").PhysicalID, "shop-worker")
	j.equal(j.live("Orders").Properties.Get("Tags").JSON(), `[{"Key":"Owner","Value":"shop"}]`)
	j.deployAgain()
}

func TestTrapSubEscapes(t *testing.T) {
	j := deployed(t, trapText(t, "sub-escapes"), nil)
	j.split()
	j.owns("shop-data", "Orders", "Files")
	j.equal(j.variable("Worker", "ESCAPED"), "${Orders} is "+j.live("Orders").PhysicalID)
	j.equal(j.variable("Worker", "SHADOWED"), "local/"+j.live("Files").PhysicalID)
	j.equal(j.variable("Worker", "PLAIN"), "${Orders.Arn}")
	rig.Contains(t, j.live("OwnFiles").Properties.JSON(), "/people/${aws:userid}/*")
}

func TestTrapYAMLScalars(t *testing.T) {
	j := deployed(t, trapText(t, "yaml-scalars"), nil)
	j.split()
	j.owns("shop-data", "Orders", "Files", "FilesPolicy")
	var tags []string
	for _, tag := range j.live("Orders").Properties.Get("Tags").Elements() {
		tags = append(tags, tag.Get("Value").Scalar())
	}
	j.equal(strings.Join(tags, " "), "012345678901 no true 1.10 12:30 9007199254740993")
	j.equal(j.variable("Worker", "TRACING")+" "+j.variable("Worker", "BATCH")+" "+j.variable("Worker", "MASK"), "on 1e3 0022")
	// Another reader of YAML must see the same, so the spelling counts too.
	rig.Contains(t, j.final("shop-data").Text(), "Id: '012345678901'", "Value: 'no'", "Value: yes", "Value: '1.10'", "Value: '12:30'",
		"Value: 9007199254740993", "Version: 2012-10-17", "DeletionProtectionEnabled: off")
	j.eachSent(func(operation sandbox.Operation, _ *cfn.Template) {
		if strings.Contains(operation.Template, " &") || strings.Contains(operation.Template, ": *") {
			t.Errorf("a template of %s has an anchor or an alias", operation.Stack)
		}
	})
}
