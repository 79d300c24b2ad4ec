package settings

import (
	"slices"
	"strings"

	"splitter/internal/catalog"
)

// writesDifferences are the types whose import is known to leave undeclared settings alone, from their handlers'
// source (F92) or from CloudTrail (F21), each with the properties for which that does not hold.
var writesDifferences = map[string]string{
	"DynamoDB::Table":              "",
	"Events::Rule":                 "",
	"IAM::Role":                    "",
	"IAM::RolePolicy":              "",
	"KMS::Key":                     "",
	"Lambda::Function":             "",
	"Lambda::Url":                  "",
	"Logs::LogGroup":               "",
	"RDS::DBClusterParameterGroup": "",
	"RDS::DBInstance":              "VPCSecurityGroups", // the handler fills in the VPC's default group
	"RDS::OptionGroup":             "",
	"S3::Bucket":                   "",
	"S3::BucketPolicy":             "",
	"SNS::Topic":                   "",
	"SSM::Parameter":               "",
}

// AtRisk reports whether importing a resource of the type may reset anything.
func AtRisk(t catalog.Type) bool {
	exceptions, harmless := writesDifferences[strings.TrimPrefix(t.Name, "AWS::")]
	return (t.Updatable || !t.Known) && (!harmless || exceptions != "")
}

// mayReset reports whether an import may reset the top-level property when the template omits it.
func (r Resource) mayReset(property string) bool {
	exceptions := writesDifferences[r.short()]
	isConcerned := exceptions == "" || slices.Contains(strings.Fields(exceptions), property)
	return AtRisk(r.Type) && isConcerned
}

func (r Resource) short() string { return strings.TrimPrefix(r.Type.Name, "AWS::") }
