package stacks_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/catalog"
	"splitter/internal/catalog/settings"
	"splitter/internal/cfn"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/testenv"
	"splitter/plan"
	"splitter/runbook"
)

const aurora = `Resources:
  Jobs: {Type: AWS::SQS::Queue}
  Thing:
    Type: AWS::RDS::DBCluster
    Properties:
      Engine: aurora-postgresql
`

// linesOf takes from a refusal the lines that it says to add, which are indented as a resource's properties are.
func linesOf(err error) string {
	return strings.Join(regexp.MustCompile(`(?m)^ {6}.*\n`).FindAllString(err.Error(), -1), "")
}

func TestASettingRaisedOutsideTheTemplateStopsThePlanUntilItIsDeclared(t *testing.T) {
	like := func(typeName, property string) string {
		return strings.NewReplacer("AWS::RDS::DBCluster", typeName, "Engine: aurora-postgresql", property).Replace(aurora)
	}
	const trigger = "arn:aws:lambda:us-east-1:123456789012:function:check"
	for name, c := range map[string]struct{ template, property, value, says string }{
		"a cluster's retention": {aurora, "BackupRetentionPeriod", "35", "Thing has a live BackupRetentionPeriod of 35"},
		"a user pool's trigger": {like("AWS::Cognito::UserPool", "UserPoolName: shop"), "LambdaConfig", "PreSignUp: " + trigger,
			`Thing has a live LambdaConfig.PreSignUp of "` + trigger},
		"a web ACL's rules": {like("AWS::WAFv2::WebACL", "Scope: REGIONAL"), "Rules",
			"- {Name: slow-down, Priority: 1, Action: {Block: {}}, Statement: {RateBasedStatement: {Limit: 100, AggregateKeyType: IP}}}",
			`Thing has a live Rules of [{"Name":"slow-down"`},
	} {
		t.Run(name, func(t *testing.T) {
			j := deployed(t, c.template, nil)
			j.Must(j.tryPlan("", migrate.Given{}))
			j.edit("Thing", c.property, c.value)
			j.refused(j.Apply(j.options()), c.says)
			refusal := j.tryPlan("", migrate.Given{})
			j.refused(refusal, c.says, "Add this to the Properties of Thing")
			j.Must(j.Region.Deploy("shop", c.template+linesOf(refusal), nil, j.Region.Stacks()["shop"].Settings))
			j.Must(j.Harm())
			j.split()
			j.rollBack()
		})
	}
}

func TestASettingRaisedWhileThePromptWaitsStopsTheRun(t *testing.T) {
	for property, c := range map[string]struct{ value, says string }{
		"BackupRetentionPeriod": {"35", "live BackupRetentionPeriod of 35"},
		"Engine":                {"aurora-mysql", "Thing has drifted"},
	} {
		t.Run(property, func(t *testing.T) {
			j := deployed(t, aurora, nil)
			j.Must(j.tryPlan("", migrate.Given{}))
			j.stoppedBeforeOrphan(j.Apply(migrate.Options{Confirm: func(context.Context, *runbook.Plan) error {
				j.edit("Thing", property, c.value)
				return nil
			}}), c.says)
		})
	}
}

func TestADatabasesOneSecurityGroupStopsThePlanUnlessItIsTheDefault(t *testing.T) {
	j := deployed(t, aurora+`  Default: {Type: AWS::EC2::SecurityGroup, Properties: {GroupName: default, VpcId: vpc-1}}
  Chosen: {Type: AWS::EC2::SecurityGroup, Properties: {GroupName: orders, VpcId: vpc-1}}
`, nil)
	j.edit("Thing", "VpcSecurityGroupIds", "- "+j.live("Default").PhysicalID)
	j.Must(j.tryPlan("", migrate.Given{}))
	j.edit("Thing", "VpcSecurityGroupIds", "- "+j.live("Chosen").PhysicalID)
	j.refused(j.Apply(j.options()), "Thing has a live VpcSecurityGroupIds")
	j.refused(j.tryPlan("", migrate.Given{}), "Thing has a live VpcSecurityGroupIds")
}

func TestATagThatIsOnEverythingIsOneProblem(t *testing.T) {
	j := deployed(t, aurora+`  Images: {Type: AWS::ECR::Repository}
  Pool: {Type: AWS::Cognito::UserPool}
`, nil)
	j.edit("Thing", "Tags", "- {Key: owner, Value: shop}\n- {Key: backup, Value: daily}")
	j.edit("Images", "Tags", "- {Key: owner, Value: shop}")
	j.edit("Pool", "UserPoolTags", "owner: shop")
	refusal := j.tryPlan("", migrate.Given{})
	const entry = "'*': [Tags, UserPoolTags]"
	j.refused(refusal, `Images, Pool, Thing have the tag "owner"`, entry, `Thing has a live Tags[] of {"Key":"backup"`)
	if problems, _ := errors.AsType[plan.Problems](refusal); len(problems) != 2 {
		t.Errorf("got %v", refusal)
	}
	j.Must(j.tryPlan("acknowledge:\n  "+entry, migrate.Given{}))
	j.Must(j.Apply(j.options()))
	j.owns("shop-data", "Images", "Pool", "Thing")
}

func TestDriftInTheTagsOfEverythingIsOneProblem(t *testing.T) {
	const bucket = ": {Type: AWS::S3::Bucket, Properties: {Tags: [{Key: team, Value: shop}]}}\n"
	j := deployed(t, aurora+"  A"+bucket+"  B"+bucket+"  C"+bucket, nil)
	for _, id := range []string{"A", "B", "C"} {
		j.edit(id, "Tags", "- {Key: team, Value: shop}\n- {Key: owner, Value: sam}")
	}
	j.refused(j.try(""), "A, B, C have drifted", "'*': [Tags]")
	j.splitWith("acknowledge: {'*': [Tags]}", migrate.Given{})
}

func TestAPlanThatMayNotReadResourcesSaysSo(t *testing.T) {
	j := deployed(t, aurora, nil)
	j.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
		if call.Action == "GetResource" {
			return sandbox.AccessDenied
		}
		return sandbox.NoFault
	})
	rig.Contains(t, j.Splitter(0, "plan", "--stack", "shop", "--yes").Stdout, "may not read Thing", "--dry-run")
}

func TestRulesThatTheTemplateAttachesAreNoSettingsEvenFromAnotherStack(t *testing.T) {
	j := deployed(t, `Resources:
  Vpc: {Type: AWS::EC2::VPC}
  Group: {Type: AWS::EC2::SecurityGroup, Properties: {VpcId: !Ref Vpc, GroupDescription: database}}
  Rule:
    Type: AWS::EC2::SecurityGroupIngress
    Properties: {GroupId: !GetAtt Group.GroupId, IpProtocol: tcp, CidrIp: 10.0.0.0/8, FromPort: 5432, ToPort: 5432}
`, nil)
	j.splitWith("resources: {app: [Rule]}", migrate.Given{})
	const moveGroup = "resources: {app: [Rule], data: [Group]}"
	byHand, err := cfn.ParseDocument("- {IpProtocol: tcp, CidrIp: 203.0.113.7/32, FromPort: 22, ToPort: 22}")
	j.Must(err)
	j.Must(j.Region.Edit("shop-network", "Group", "SecurityGroupIngress", byHand))
	j.refused(j.try(moveGroup), "203.0.113.7/32")
	j.Must(j.Region.Edit("shop-network", "Group", "SecurityGroupIngress", nil))
	j.splitWith(moveGroup, migrate.Given{})
	j.owns("shop-data", "Group")
}

func (j *journey) verifyAfter(edits map[string]string) error {
	j.T.Helper()
	for what, value := range edits {
		id, property, _ := strings.Cut(what, ".")
		n, err := cfn.ParseDocument(value)
		j.Must(errors.Join(err, j.Region.Edit(j.Owner(id), id, property, n)))
	}
	_, err := migrate.Verify(j.T.Context(), j.Session())
	return err
}

func TestVerifySaysWhatAValueWasUnlessItMayBeASecret(t *testing.T) {
	const secret = "sesame"
	j := deployed(t, "Parameters: {Word: {Type: String, NoEcho: true}}\n"+aurora+`      CopyTagsToSnapshot: true
  Site:
    Type: AWS::CloudFront::Distribution
    Properties: {DistributionConfig: {Enabled: true, Comment: !Ref Word}}
  Pool: {Type: AWS::Cognito::UserPool}
  Google:
    Type: AWS::Cognito::UserPoolIdentityProvider
    Properties: {UserPoolId: !Ref Pool, ProviderName: Google, ProviderDetails: {client_secret: "{{resolve:secretsmanager:google}}"}}
  Orders: {Type: AWS::DynamoDB::Table}
`, map[string]string{"Word": secret})
	j.edit("Orders", "Tags", "- {Key: api-token, Value: "+secret+"}")
	j.Must(j.tryPlan("", migrate.Given{Parameters: map[string]string{"Word": secret}}))
	j.Must(j.Apply(j.options()))
	j.nowhere(secret)
	err := j.verifyAfter(map[string]string{
		"Thing.BackupRetentionPeriod": "7", "Thing.CopyTagsToSnapshot": "false", "Thing.BacktrackWindow": "60",
		"Google.ProviderDetails": "client_secret: " + secret, "Orders.Tags": "- {Key: api-token, Value: open-" + secret + "}",
		"Site.DistributionConfig": "Comment: open-" + secret,
	})
	rig.Contains(t, fmt.Sprint(err), "BackupRetentionPeriod of Thing has changed: it was 1, and is now 7",
		"CopyTagsToSnapshot of Thing has changed: it was true, and is now false", "it was not set, and is now 60",
		"ProviderDetails of Google has changed, in a value that may be a secret",
		"Tags of Orders has changed", "DistributionConfig of Site has changed")
	if strings.Contains(fmt.Sprint(err), secret) {
		t.Errorf("the secret is shown: %v", err)
	}
}

func TestValuesThatMoveByThemselvesFailNeitherPreflightNorVerify(t *testing.T) {
	index := func(units int, projection string) string {
		return fmt.Sprintf("- {IndexName: by-day, Projection: {ProjectionType: %s}, ProvisionedThroughput: {ReadCapacityUnits: %d}}",
			projection, units)
	}
	j := deployed(t, `Resources:
  Jobs: {Type: AWS::SQS::Queue}
  Orders:
    Type: AWS::DynamoDB::Table
    Properties:
      ProvisionedThroughput: {ReadCapacityUnits: 5}
      GlobalSecondaryIndexes:
        `+index(5, "ALL"), nil)
	j.edit("Orders", "ProvisionedThroughput", "ReadCapacityUnits: 40")
	j.split()
	j.Must(j.verifyAfter(map[string]string{
		"Orders.ProvisionedThroughput": "ReadCapacityUnits: 80", "Orders.WarmThroughput": "ReadUnitsPerSecond: 24000",
		"Orders.GlobalSecondaryIndexes": index(80, "ALL"),
	}))
	rig.Contains(t, fmt.Sprint(j.verifyAfter(map[string]string{"Orders.GlobalSecondaryIndexes": index(80, "KEYS_ONLY")})),
		"GlobalSecondaryIndexes of Orders has changed")
}

// typesAtRisk are those that the default layout takes out of the source, by preference or by being read, and whose import may reset.
func typesAtRisk(t *testing.T) (types []catalog.Type) {
	for line := range strings.Lines(rig.Read(t, filepath.Join(testenv.Root(), "internal", "catalog", "gen", "importable.txt"))) {
		facts := catalog.Lookup(strings.Fields(line)[0])
		if layer, role := catalog.Preference(facts.Name); facts.Importable && settings.AtRisk(facts) && (layer != "app" || role == catalog.Helper) {
			types = append(types, facts)
		}
	}
	return types
}

// outsideSetting picks a property that an update can write and a read shows, and a value such as a person would give it.
func outsideSetting(facts catalog.Type) (property, value string) {
	var writable []string
	for _, name := range facts.Properties {
		_, isAttribute := facts.Attribute(name)
		isName := slices.Contains(facts.Keys, name) || strings.HasSuffix(name, "Name")
		unwritable := slices.Contains(slices.Concat(facts.CreateOnly, facts.WriteOnly, facts.ReadOnly), name)
		if !isAttribute && !isName && !unwritable && !catalog.SelfChanging(facts.Name, name) {
			writable = append(writable, name)
		}
	}
	switch {
	case facts.Name == "AWS::RDS::DBInstance":
		return "VPCSecurityGroups", "- sg-0123456789abcdef0\n- sg-0123456789abcdef1"
	case slices.Contains(writable, "Description"):
		return "Description", "set by hand"
	case len(writable) == 0:
		return "", ""
	case strings.HasSuffix(writable[0], "Tags"):
		return writable[0], "- {Key: backup-" + cfn.Alphanumeric(facts.Name) + ", Value: daily}"
	}
	return writable[0], "'arn:aws:sns:us-east-1:123456789012:set-by-hand'"
}

func TestEveryTypeThatMovesStopsTheRunForASettingMadeOutside(t *testing.T) {
	for batch := range slices.Chunk(typesAtRisk(t), 150) {
		t.Run(batch[0].Name, func(t *testing.T) {
			template, layout := "Resources:\n  Stays: {Type: AWS::SNS::Topic}\n", "rules:\n"
			for _, facts := range batch {
				id, declared := cfn.Alphanumeric(facts.Name), map[string]bool{}
				template += "  " + id + ":\n    Type: " + facts.Name + "\n    Properties: {"
				for _, key := range append(slices.Clone(facts.Keys), identifiedBy[facts.Name]...) {
					if slices.Contains(facts.Properties, key) && !declared[key] {
						template, declared[key] = template+key+": made-up-"+strings.ToLower(key)+", ", true
					}
				}
				template, layout = template+"}\n", layout+"  - {layer: data, type: '"+facts.Name+"'}\n"
			}
			j := deployed(t, template, nil)
			j.Must(j.tryPlan(layout, migrate.Given{}))
			for _, r := range j.plan.Resources {
				if !r.Moves() && r.ID != "Stays" && r.Type != "AWS::SecretsManager::RotationSchedule" {
					t.Errorf("%s stays, and so is not tested: %s", r.Type, r.Why)
				}
			}
			// An identifier that only an update can reveal is not known in preflight, but is before the orphan phase.
			for _, known := range []bool{true, false} {
				j.requireStopped(slices.DeleteFunc(j.plan.Moving(), func(r runbook.Resource) bool {
					_, err := r.PlannedImport().Resolve(nil)
					return (err == nil) != known
				}), known)
			}
			j.Must(j.Apply(j.options()))
		})
	}
}

// identifiedBy are the properties, beyond a type's keys, that its import identifier is worked out from.
var identifiedBy = map[string][]string{
	"AWS::Cognito::IdentityPoolRoleAttachment": {"IdentityPoolId"}, "AWS::EC2::Route": {"DestinationCidrBlock"},
}

// requireStopped sets something on each resource, requires that the run names them all and no others, and takes the settings back.
func (j *journey) requireStopped(resources []runbook.Resource, inPreflight bool) {
	j.T.Helper()
	edited := map[string]string{}
	for _, r := range resources {
		property, value := outsideSetting(catalog.Lookup(r.Type))
		if property == "" {
			j.T.Logf("%s has nothing but a name that an update writes and a read shows", r.Type)
			continue
		}
		j.edit(r.ID, property, value)
		edited[r.ID] = property
	}
	if len(edited) == 0 {
		return
	}
	err := j.Apply(j.options())
	if j.stoppedBeforeOrphan(err); inPreflight {
		j.refused(err)
	}
	problems, _ := errors.AsType[plan.Problems](err)
	for id, property := range edited {
		if !slices.ContainsFunc(problems, func(p plan.Problem) bool { return strings.HasPrefix(p.What, id+" has a live "+property) }) {
			j.T.Errorf("%s did not stop the run for its %s", id, property)
		}
		j.Must(j.Region.Edit(j.Stack, id, property, nil))
	}
	j.T.Logf("%d types were set outside the template", len(edited))
}
