package catalog

import "strings"

// refKey corrects RefKeys where the service specification implies the whole primary identifier,
// but the resource reference or a recording (F27) shows one key. "" is a generated id that is no key.
var refKey = map[string]string{
	"ApplicationAutoScaling::ScalingPolicy": "Arn",
	"AutoScaling::LifecycleHook":            "LifecycleHookName",
	"AutoScaling::ScheduledAction":          "ScheduledActionName",
	"AppConfig::ConfigurationProfile":       "ConfigurationProfileId",
	"AppConfig::Deployment":                 "DeploymentNumber",
	"AppConfig::Environment":                "EnvironmentId",
	"AppConfig::HostedConfigurationVersion": "VersionNumber",
	"Backup::BackupSelection":               "SelectionId",
	"EC2::VPCCidrBlock":                     "Id",
	"ECS::TaskSet":                          "Id",
	"Lambda::Permission":                    "Id",
	"Logs::MetricFilter":                    "FilterName",
	"S3::BucketPolicy":                      "",
}

// RefChangesOnImport reports whether import changes the form of the physical id, and so perhaps
// the value of Ref (F27).
func RefChangesOnImport(name string) bool { return name == "AWS::Events::Rule" }

// SamePhysicalID reports whether a resource still has the physical id that it had, or has the form that an import gives it (F27).
func SamePhysicalID(typeName, was, now string) bool {
	isImportedRule := RefChangesOnImport(typeName) && strings.HasSuffix(now, ":rule/"+strings.ReplaceAll(was, "|", "/"))
	return now == was || isImportedRule
}
