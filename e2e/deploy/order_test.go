package deploy_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/deploy"
	"splitter/internal/fixture"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
)

const (
	variables = "Resources.Function.Properties.Environment.Variables"
	table     = `{Type: "AWS::DynamoDB::Table", Properties: {TableName: carts, BillingMode: PAY_PER_REQUEST,
  AttributeDefinitions: [{AttributeName: id, AttributeType: S}], KeySchema: [{AttributeName: id, KeyType: HASH}]}}`
	role = `{Type: "AWS::IAM::Role", Properties: {AssumeRolePolicyDocument: {Statement: []}}}`
)

func TestOneFunctionIsOneOperation(t *testing.T) {
	e := divided(t, fixture.Small(), nil)
	next := edit(t, fixture.Small(), "Resources.Function.Properties.Code.ZipFile", "pass")
	outcome := e.deploy(next)
	e.wantRan("shop")
	if got := e.happened(); !slices.Equal(got, []string{"updated Function"}) || len(outcome.Unchanged) != 3 {
		t.Errorf("effects %v, unchanged %v", got, outcome.Unchanged)
	}
	e.deploy(next)
	e.wantNoChangeSet()
}

func TestProducersFirstAndIndependentStacksTogether(t *testing.T) {
	e := divided(t, fixture.Small(), nil)
	next := edit(t, fixture.Small(), "Resources.Vpc.Properties.EnableDnsHostnames", "false",
		"Resources.Bucket.Properties.VersioningConfiguration.Status", "Suspended", "Resources.Function.Properties.Timeout", "9",
		"Resources.Distribution.Properties.DistributionConfig.Comment", "hello")
	var waves []string
	e.deploy(next, watch(&waves))
	if want := []string{"shop-network shop-data", "shop", "shop-edge"}; !slices.Equal(waves, want) {
		t.Errorf("waves %q, want %q", waves, want)
	}
	e.wantAsMonolith(next, nil)
}

func TestTableAndKeyGrantComeAndGo(t *testing.T) {
	const statements = "Resources.Key.Properties.KeyPolicy.Statement"
	first := edit(t, fixture.Small(), "Resources.Key", `{Type: "AWS::KMS::Key", Properties: {KeyPolicy: {Statement: []}}}`,
		"Resources.Logs", `{Type: "AWS::EFS::FileSystem", Properties: {KmsKeyId: !GetAtt Key.Arn}}`)
	second := edit(t, first, "Resources.Carts", table, "Resources.Auditor", role,
		statements, `[{Effect: Allow, Action: "kms:Decrypt", Principal: {AWS: !GetAtt Auditor.Arn}}]`,
		variables+".CARTS", "!Ref Carts", variables+".AUDITOR", "!GetAtt Auditor.Arn")
	e := divided(t, first, nil)
	owners := func() (all []string) {
		for _, r := range e.Before {
			all = append(all, r.LogicalID+" "+e.Owner(r.LogicalID))
		}
		return all
	}
	before := owners()

	e.deploy(second, pin("Carts", "data"))
	e.wantAsMonolith(second, nil)
	if _, ok := e.Region.Resource("shop-data", "Auditor"); !ok || !slices.Equal(owners(), before) {
		t.Errorf("the role is in data: %v; owners went from %v to %v", ok, before, owners())
	}
	if text := e.Region.Stacks()["shop-data"].Template; strings.Contains(text, "RetainExceptOnCreate") {
		t.Errorf("the new table did not end at Retain:\n%s", text)
	}

	outcome := e.deploy(first)
	e.wantOrder("updated Function", "deleted Auditor")
	e.wantAsMonolith(first, nil)
	e.Must(e.Harm())
	if len(outcome.LeftBehind) != 1 || outcome.LeftBehind[0].PhysicalID != "carts" || !slices.Equal(owners(), before) {
		t.Errorf("left behind: %v; owners: %v", outcome.LeftBehind, owners())
	}
	e.deploy(first)
	e.wantNoChangeSet()
}

func TestRemovalAloneGoesReaderFirstInTwoOperations(t *testing.T) {
	e := divided(t, fixture.Small(), nil)
	next := edit(t, fixture.Small(), "Resources.SecurityGroup", "", "Resources.Function.Properties.VpcConfig", "")
	e.deploy(next)
	e.wantRan("shop", "shop-network")
	e.wantAsMonolith(next, nil)
	for path := range e.Region.Parameters() {
		if strings.Contains(path, "Subnet") || strings.Contains(path, "SecurityGroup") {
			t.Errorf("the link %s is still there", path)
		}
	}
}

func TestConditionThatTurnsOffGoesReaderFirst(t *testing.T) {
	template := edit(t, fixture.Small(), "Parameters.Private", "{Type: String, Default: 'yes'}",
		"Conditions.IsPrivate", "!Equals [!Ref Private, 'yes']",
		"Resources.SecurityGroup.Condition", "IsPrivate",
		"Resources.Function.Properties.VpcConfig.SecurityGroupIds", "!If [IsPrivate, [!GetAtt SecurityGroup.GroupId], []]")
	e := divided(t, template, nil)
	off, on := map[string]string{"Private": "no"}, map[string]string{"Private": "yes"}
	e.deploy(template, with(off))
	e.wantOrder("updated Function", "deleted SecurityGroup")
	e.wantAsMonolith(template, off)
	e.deploy(template, with(on))
	e.wantRan("shop-network", "shop")
	e.wantAsMonolith(template, on)
}

func replacingVersion(t *testing.T) string {
	return edit(t, fixture.Small(), "Resources.SecurityGroup.Properties.GroupDescription", "Other words")
}

func TestReplacedResourceOutlivesItsReaders(t *testing.T) {
	e := divided(t, fixture.Small(), nil)
	old, _ := e.Region.Resource("shop-network", "SecurityGroup")
	outcome := e.deploy(replacingVersion(t))
	e.wantOrder("created SecurityGroup", "updated Function", "deleted SplitterOldSecurityGroup")
	e.wantAsMonolith(replacingVersion(t), nil)
	if i := slices.IndexFunc(e.Region.Resources(), func(r sandbox.Resource) bool {
		return r.Serial == old.Serial
	}); !e.Region.Resources()[i].Deleted || len(outcome.LeftBehind) > 0 {
		t.Errorf("the old group is still there; left behind: %v", outcome.LeftBehind)
	}
	e.deploy(replacingVersion(t))
	e.wantNoChangeSet()
}

func TestReplacedChainIsDeletedInOrder(t *testing.T) {
	e := divided(t, fixture.Small(), nil)
	next := edit(t, fixture.Small(), "Resources.Vpc.Properties.CidrBlock", "10.0.0.0/17")
	outcome := e.deploy(next)
	e.wantOrder("created Vpc", "updated Function", "deleted SplitterOldSubnet", "deleted SplitterOldVpc")
	e.wantAsMonolith(next, nil)
	if len(outcome.LeftBehind) > 0 {
		t.Errorf("left behind: %v", outcome.LeftBehind)
	}
}

func TestBackLinksAreFollowed(t *testing.T) {
	e := divided(t, fixture.Small(), nil)
	distribution, _ := cfntest.Parse(t, fixture.Small()).Resource("Distribution")
	next := edit(t, fixture.Small(), "Resources.Distribution", "", "Resources.Cdn", distribution.Node.JSON(),
		"Resources.Record.Properties.ResourceRecords", "[!GetAtt Cdn.DomainName]", "Outputs.Site.Value", "!GetAtt Cdn.DomainName")
	e.deploy(next, pin("Cdn", "edge"))
	e.wantRan("shop-edge", "shop", "shop-edge")
	e.wantOrder("created Cdn", "updated Record", "deleted Distribution")
	e.wantAsMonolith(next, nil)
}

func TestBackLinkWithANewValueRedeploysTheSource(t *testing.T) {
	first := edit(t, fixture.Small(), "Resources.Rewrite", `{Type: "AWS::CloudFront::Function", Properties: {Name: one, FunctionCode: x, FunctionConfig: {Comment: c, Runtime: cloudfront-js-2.0}}}`,
		"Outputs.Rewrite.Value", "!GetAtt Rewrite.FunctionARN")
	e := divided(t, first, nil)
	next := edit(t, first, "Resources.Rewrite.Properties.Name", "two")
	e.deploy(next)
	if ran := e.ran(); len(ran) < 2 || ran[0] != "shop-edge" || ran[1] != "shop" {
		t.Errorf("operations ran on %v", ran)
	}
	if got := e.Region.Stacks()["shop"].Outputs["Rewrite"].Value; !strings.Contains(got, "two") {
		t.Errorf("the output is %s", got)
	}
}

func TestLayerEmptiesAndFillsAgain(t *testing.T) {
	e := divided(t, fixture.Small(), nil, func(r *rig.Rig) {
		r.Must(r.Region.Deploy("shop", fixture.Small(), nil, stack.Settings{Tags: map[string]string{"team": "shop"}}))
	})
	without := edit(t, fixture.Small(), "Resources.Distribution", "", "Resources.Record", "", "Resources.Zone", "", "Outputs.Site", "")
	e.deploy(without, allow("Zone"))
	e.wantOrder("deleted Record", "deleted Distribution")
	if _, exists := e.Region.Stacks()["shop-edge"]; exists {
		t.Error("the empty stack is still there")
	}
	e.wantAsMonolith(without, nil)
	e.deploy(fixture.Small())
	e.wantAsMonolith(fixture.Small(), nil)
	if tags := e.Region.Stacks()["shop-edge"].Settings.Tags; tags["team"] != "shop" {
		t.Errorf("the new stack has the tags %v", tags)
	}
}

func TestTombstoneOutlivesItsResource(t *testing.T) {
	e := divided(t, fixture.Small(), nil)
	rig.Contains(t, e.layout, "tombstone: Bucket")
	next := edit(t, fixture.Small(), "Resources.Bucket", "", variables+".BUCKET", "", "Resources.Archive", `{Type: "AWS::S3::Bucket"}`)
	e.deploy(next, pin("Archive", "data"))
	for _, monolith := range []string{fixture.Small(), next} {
		if err := e.Region.Deploy("shop", monolith, nil, stack.Settings{}); err == nil ||
			!strings.Contains(err.Error(), "resource type is not permitted") {
			t.Errorf("deploying the monolith gave %v", err)
		}
	}
	e.deploy(next, pin("Archive", "data"))
	e.wantNoChangeSet()
}

func TestEveryLayerEmpties(t *testing.T) {
	e := divided(t, fixture.Small(), nil)
	next := `{"Resources": {"Topic": {"Type": "AWS::SNS::Topic"}}}`
	outcome := e.deploy(next, allow("Zone"))
	e.wantAsMonolith(next, nil)
	if stacks := e.Region.Stacks(); len(stacks) != 1 || !slices.ContainsFunc(outcome.LeftBehind, func(l deploy.Leftover) bool { return l.ID == "Table" }) {
		t.Errorf("%d stacks are left, and behind them %v", len(stacks), outcome.LeftBehind)
	}
}

func TestHeldResourceKeepsItsCharacters_F41(t *testing.T) {
	first := strings.Replace(fixture.Small(), "Functions of the shop", "Fonctions du café", 1)
	next := edit(t, first, "Resources.SecurityGroup", "", "Resources.Function.Properties.VpcConfig", "",
		"Resources.Vpc.Properties.EnableDnsHostnames", "false", "Resources.Function.Properties.Description", "!Ref Vpc")
	deployed := empty(t, first, nil)
	deployed.deploy(first)
	split := empty(t, first, nil)
	split.Deploy(first, nil)
	_, _, err := split.TryPlan("", migrate.Given{Template: cfntest.Parse(t, first)})
	split.Must(errors.Join(err, split.Apply(migrate.Options{})))
	for _, e := range []*env{deployed, split} {
		e.deploy(next)
		if got := e.happened(); !slices.Equal(got, []string{"updated Vpc", "updated Function", "deleted SecurityGroup"}) {
			t.Errorf("the deploy did this: %v", got)
		}
	}
}
