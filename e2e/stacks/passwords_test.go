package stacks_test

import (
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
)

func TestAGeneratedSecretIsNeverRewritten(t *testing.T) {
	j := deployed(t, `Resources:
  Files: {Type: AWS::S3::Bucket}
  Orders: {Type: AWS::ECR::Repository}
  Login:
    Type: AWS::SecretsManager::Secret
    Properties:
      GenerateSecretString:
        SecretStringTemplate: !Sub '{"bucket": "${Files}"}'
        GenerateStringKey: password
`, nil)
	j.splitWith("resources: {app: [Login]}", migrate.Given{})
	j.owns("shop", "Files")
	j.owns("shop-data", "Orders")
}

func TestThePlanNamesADatabaseWhosePasswordAnImportMaySet(t *testing.T) {
	password := map[string]string{"Password": "a-long-password"}
	j := deployed(t, `Parameters:
  Password: {Type: String, NoEcho: true}
Resources:
  Database:
    Type: AWS::RDS::DBInstance
    Properties: {Engine: postgres, DBInstanceClass: db.t4g.micro, MasterUsername: shop, MasterUserPassword: !Ref Password}
`, password)
	j.Must(j.tryPlan("", migrate.Given{Parameters: password}))
	rig.Contains(t, strings.Join(j.plan.Risks, "\n"), "Importing Database may set its master password")
}

func TestAChangeSetThatCannotBeDeletedIsNotLeftInSilence(t *testing.T) {
	j := deployed(t, trapText(t, "generated-names"), nil)
	j.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
		if call.Action == "DeleteChangeSet" {
			return sandbox.AccessDenied
		}
		return sandbox.NoFault
	})
	if err := j.try(""); err == nil || !strings.Contains(err.Error(), "DeleteChangeSet") {
		t.Fatalf("got %v", err)
	}
	j.Box.Intercept(nil)
	j.Must(j.Apply(j.options()))
	for name, s := range j.Region.Stacks() {
		if len(s.ChangeSets) > 0 {
			t.Errorf("%s still has %v", name, s.ChangeSets)
		}
	}
}
