package stacks_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
)

// planted uses one NoEcho value in every place from which it could be copied: a secret, a readable
// property, a name, an import identifier, an attribute, and the input of a custom resource.
const planted = `Parameters:
  Token: {Type: String, NoEcho: true}
Resources:
  Secret: {Type: "AWS::SecretsManager::Secret", Properties: {SecretString: !Ref Token}}
  Tagged: {Type: "AWS::S3::Bucket", Properties: {Tags: [{Key: token, Value: !Ref Token}]}}
  Named: {Type: "AWS::S3::Bucket", Properties: {BucketName: !Sub "files-${Token}"}}
  NamedPolicy: {Type: "AWS::S3::BucketPolicy", Properties: {Bucket: !Ref Named, PolicyDocument: {Statement: []}}}
  Echo: {Type: "AWS::EC2::Subnet", Properties: {VpcId: !Ref Token}}
  Lookup: {Type: "Custom::Lookup", Properties: {ServiceToken: "arn:aws:sns:us-east-1:123456789012:provider", Input: !Ref Token}}
  Site: {Type: "AWS::CloudFront::Distribution", Properties: {DistributionConfig: {Enabled: true, Comment: !GetAtt Lookup.Name}}}` + worker + `
          ALL: !Sub ${Secret} ${Tagged} ${Named.Arn} ${Echo.VpcId}
`

func TestPlantedNoEchoValueAppearsNowhere(t *testing.T) {
	const value = "planted-9f2c41d7"
	j := deployed(t, planted, map[string]string{"Token": value})
	file := filepath.Join(t.TempDir(), "values.json")
	j.Must(os.WriteFile(file, []byte(`[{"ParameterKey": "Token", "ParameterValue": "`+value+`"}]`), 0o600))
	run := func(code int, line string, phrases ...string) {
		t.Helper()
		words := strings.Fields(line + " --stack shop")
		for i, word := range words {
			words[i] = strings.NewReplacer("FILE", file, "VALUE", value).Replace(word)
		}
		output := j.Splitter(code, words...).Output()
		rig.Contains(t, output, phrases...)
		if strings.Contains(output, value) {
			t.Errorf("splitter %s printed the secret:\n%s", line, output)
		}
		j.nowhere(value)
	}
	run(2, "plan --yes --parameter VALUE", "KEY=VALUE")
	run(0, "plan --yes --json --parameters-file FILE")
	run(0, "review --json")
	run(0, "runbook")
	run(1, "apply --yes", "needs the NoEcho parameter Token")
	run(1, "apply --yes --parameter Token=wrong-VALUE", "Check the value given for Token")

	j.edit("Tagged", "Tags", "- {Key: token, Value: other-"+value+"}")
	run(1, "apply --yes --parameter Token=VALUE", "Tagged has drifted")
	j.edit("Tagged", "Tags", "- {Key: token, Value: "+value+"}")

	j.Box.FailNext("shop-data", sandbox.Import, "Secret", "The value "+value+" is refused")
	run(1, "apply --yes --parameter Token=VALUE", "The value **** is refused")
	run(0, "status --json")
	run(1, "resume --yes", "needs the NoEcho parameter Token")
	run(0, "resume --yes --json --parameters-file FILE")
	run(0, "verify --json")
	j.Must(j.Harm())
	for id, owner := range map[string]string{"Secret": "shop-data", "Tagged": "shop-data", "Named": "shop", "Echo": "shop", "Site": "shop"} {
		j.equal(id+" in "+j.Owner(id), id+" in "+owner)
	}
	run(0, "rollback --yes --parameters-file FILE")
	j.Must(j.Harm())
}

func TestNoEchoValueThatDecidesAConditionMustBeGiven(t *testing.T) {
	const template = `Parameters: {Password: {Type: String, NoEcho: true, Default: ""}}
Conditions: {Open: !Equals [!Ref Password, ""]}
Resources:
  Files: {Type: "AWS::S3::Bucket"}
  Guarded: {Type: "AWS::S3::Bucket", Properties: {Tags: [{Key: open, Value: !If [Open, "yes", "no"]}]}}`
	j := deployed(t, template, map[string]string{"Password": "not-the-default"})
	j.splitWith("", migrate.Given{})
	j.stays("Guarded", "NoEcho parameter Password")
}
