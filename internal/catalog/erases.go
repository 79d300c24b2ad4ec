package catalog

import "strings"

// erasedByImport are settings that import's update handler would or may remove when the template
// leaves them out. Only ECR's is reported (F21). The others are assumed: they have no service
// default and no resource type of their own that could have declared them.
var erasedByImport = map[string]string{
	"Backup::BackupVault":                   "AccessPolicy Notifications",
	"Backup::LogicallyAirGappedBackupVault": "AccessPolicy Notifications",
	"CodeArtifact::Domain":                  "PermissionsPolicyDocument",
	"CodeArtifact::Repository":              "PermissionsPolicyDocument",
	"ECR::PublicRepository":                 "RepositoryPolicyText",
	"ECR::Repository":                       "RepositoryPolicyText LifecyclePolicy",
	"EFS::FileSystem":                       "FileSystemPolicy LifecyclePolicies",
	"Logs::Destination":                     "DestinationPolicy",
	"Logs::LogGroup":                        "DataProtectionPolicy",
	"OpenSearchService::Domain":             "AccessPolicies",
	"Redshift::Cluster":                     "NamespaceResourcePolicy",
	"RedshiftServerless::Namespace":         "NamespaceResourcePolicy",
	"SNS::Subscription":                     "FilterPolicy RedrivePolicy",
	"SNS::Topic":                            "DataProtectionPolicy ArchivePolicy",
	"SQS::Queue":                            "RedrivePolicy RedriveAllowPolicy",
}

// ImportErases lists the top-level properties that import would or may remove when they are set on
// the live resource but not declared in the template (F21).
func ImportErases(name string) []string { return strings.Fields(erasedByImport[short(name)]) }
