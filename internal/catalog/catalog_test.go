package catalog

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestLookupDescribesADatabase(t *testing.T) {
	db := Lookup("AWS::RDS::DBCluster")
	if !db.Known || !db.Importable || !db.Stateful || !db.Updatable || db.NameProperty != "DBClusterIdentifier" {
		t.Errorf("got %+v", db)
	}
	if !slices.Contains(db.WriteOnly, "MasterUserPassword") || !slices.Contains(db.ReadOnly, "Endpoint/Port") {
		t.Errorf("write-only %v, read-only %v", db.WriteOnly, db.ReadOnly)
	}
	if slices.Contains(db.Properties, "DBClusterArn") {
		t.Error("a read-only property is listed as writable")
	}
}

func TestAttributeKinds(t *testing.T) {
	for _, c := range []struct {
		typeName, name string
		want           AttributeKind
	}{
		{"RDS::DBCluster", "Endpoint.Port", Text},
		{"EC2::VPC", "Ipv6CidrBlocks", List},
		{"IAM::ManagedPolicy", "AttachmentCount", Number},
		{"IAM::ManagedPolicy", "IsAttachable", Boolean},
	} {
		if got, ok := Lookup("AWS::" + c.typeName).Attribute(c.name); !ok || got.Kind != c.want {
			t.Errorf("%+v: got %v, %v", c, got, ok)
		}
	}
}

func TestF26TypesAreNotImportable(t *testing.T) {
	for name := range strings.FieldsSeq(`Route53::RecordSet Route53::RecordSetGroup SQS::QueuePolicy SNS::TopicPolicy
		EC2::NetworkAclEntry Glue::Table AppSync::ApiKey IAM::Policy CloudFormation::CustomResource CDK::Metadata
		IAM::AccessKey ElasticLoadBalancingV2::ListenerCertificate AppSync::GraphQLSchema CloudFormation::WaitConditionHandle`) {
		if got := Lookup("AWS::" + name); !got.Known || got.Importable {
			t.Errorf("%s: known %v, importable %v", name, got.Known, got.Importable)
		}
	}
}

func TestEveryLineCanBeLookedUp(t *testing.T) {
	for _, e := range entries() {
		if got := Lookup(e.name); !got.Known || got.Importable && len(got.Keys) == 0 {
			t.Errorf("%s: got %+v", e.name, got)
		}
	}
}

func TestReplaces(t *testing.T) {
	for _, c := range []struct {
		typeName, property string
		want               bool
	}{
		{"AWS::EC2::SecurityGroup", "VpcId", true},
		{"AWS::EC2::SecurityGroup", "Tags", false},
		{"AWS::RDS::DBCluster", "MasterUsername", true},
		{"AWS::Lambda::Function", "Environment", false},
		{"AWS::Lambda::Permission", "SourceArn", true},
		{"AWS::IAM::Policy", "PolicyDocument", false},
		{"AWS::CloudFormation::CustomResource", "Anything", true},
		{"Acme::New::Thing", "Anything", true},
	} {
		if got := Lookup(c.typeName).Replaces(c.property); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestPreference(t *testing.T) {
	for name, want := range map[string]preference{
		"AWS::EC2::VPC":                        {"network", Anchor},
		"AWS::EC2::SecurityGroupIngress":       {"network", Attachment},
		"AWS::EC2::Instance":                   {"app", Member},
		"AWS::RDS::DBCluster":                  {"data", Anchor},
		"AWS::RDS::DBSubnetGroup":              {"data", Member},
		"AWS::ECR::Repository":                 {"data", Anchor},
		"AWS::Cognito::UserPool":               {"data", Anchor},
		"AWS::Cognito::UserPoolClient":         {"data", Attachment},
		"AWS::Logs::LogGroup":                  {"app", Helper},
		"AWS::CloudFormation::Stack":           {"app", Member},
		"AWS::CloudFront::Distribution":        {"edge", Anchor},
		"AWS::CertificateManager::Certificate": {"edge", Helper},
		"Custom::Thing":                        {"app", Member},
	} {
		if layer, role := Preference(name); (preference{layer, role}) != want {
			t.Errorf("%s: got %s, %v", name, layer, role)
		}
		if got := DataStore(name); got != (want == preference{"data", Anchor}) {
			t.Errorf("DataStore(%s) = %v", name, got)
		}
	}
}

// A misspelt entry in a table would silently do nothing.
func TestTablesNameWhatExists(t *testing.T) {
	names := slices.AppendSeq(strings.Fields(alsoStateful), maps.Keys(preferences()))
	names = slices.AppendSeq(names, maps.Keys(selfChanging))
	for rule := range keyRules {
		name, key, _ := strings.Cut(rule, " ")
		if !slices.Contains(Lookup("AWS::"+name).Keys, key) {
			t.Errorf("%s has no key %s", name, key)
		}
	}
	for _, byType := range []map[string]string{refKey, secretAttributes, sometimesEmpty, attachedElsewhere, defaultsInArrays} {
		for name, members := range byType {
			names = append(names, name)
			got := Lookup("AWS::" + name)
			for member := range strings.FieldsSeq(members) {
				isAttribute := slices.ContainsFunc(got.Attributes, func(a Attribute) bool {
					return strings.HasPrefix(a.Name+".", member+".")
				})
				if member != "Ref" && !isAttribute && !slices.Contains(slices.Concat(got.Properties, got.ReadOnly), member) {
					t.Errorf("%s has no %s", name, member)
				}
			}
		}
	}
	for _, name := range names {
		if !Lookup("AWS::"+name).Known && !strings.Contains(table, "\nAWS::"+name+"::") {
			t.Errorf("%s is no type or service", name)
		}
	}
}

func BenchmarkLookup(b *testing.B) {
	for b.Loop() {
		Lookup("AWS::RDS::DBCluster")
	}
}
