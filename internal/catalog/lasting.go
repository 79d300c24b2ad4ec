package catalog

import (
	"slices"
	"strings"
)

// followsProperties gives the only properties whose edit can change an attribute.
var followsProperties = map[string]string{
	"DynamoDB::Table StreamArn":                   "StreamSpecification",
	"DynamoDB::GlobalTable StreamArn":             "StreamSpecification",
	"EC2::LaunchTemplate LatestVersionNumber":     "LaunchTemplateData VersionDescription",
	"EC2::LaunchTemplate DefaultVersionNumber":    "LaunchTemplateData VersionDescription",
	"RDS::DBCluster MasterUserSecret.SecretArn":   "ManageMasterUserPassword MasterUserSecret",
	"RDS::DBInstance MasterUserSecret.SecretArn":  "ManageMasterUserPassword MasterUserSecret",
	"RDS::DBCluster Endpoint.Port":                "Port",
	"RDS::DBInstance Endpoint.Port":               "Port",
	"SSM::Parameter Value":                        "Value",
	"SSM::Parameter Type":                         "Type",
	"OpenSearchService::Domain DomainEndpointV2":  "IPAddressType",
	"ElastiCache::ReplicationGroup ReadEndPoint*": "NumCacheClusters NumNodeGroups ReplicasPerNodeGroup",
}

const (
	// An attribute whose name ends so says which resource this is, or where to find it.
	identityWords = `arn id identifier name url uri endpoint address port domain hostname uuid zone region account block`
	// An attribute with one of these words in its name can change all the same.
	movingWords = `version revision latest last current status state public stream`
)

// AttributeMayChange reports whether an attribute may get another value, or cease to exist (F98),
// when its resource is updated in place. edited are the top-level properties that change.
func AttributeMayChange(typeName, attribute string, edited []string) bool {
	t := Lookup(typeName)
	switch {
	case len(edited) == 0:
		return false
	case IsCustom(typeName), strings.HasPrefix(attribute, "Outputs."):
		// A provider or a nested template can answer anything.
		return true
	case attribute == "":
		return false
	}
	top, _, _ := strings.Cut(attribute, ".")
	for _, key := range []string{attribute, top + "*"} {
		if properties, ok := followsProperties[short(typeName)+" "+key]; ok {
			return slices.ContainsFunc(edited, func(property string) bool { return listed(properties, property) })
		}
	}
	if slices.Contains(t.Properties, top) {
		return slices.Contains(edited, top)
	}
	if slices.Contains(t.Keys, attribute) {
		return false
	}
	words := Words(attribute)
	moves := slices.ContainsFunc(words, func(word string) bool { return listed(movingWords, word) })
	identifies := len(words) > 0 && listed(identityWords, words[len(words)-1])
	return moves || !identifies || slices.Contains(edited, t.NameProperty)
}

// GoesWithItsParent reports whether a numbered copy is deleted with its function or its API, whatever its own policy.
func GoesWithItsParent(typeName string) bool {
	return listed("Lambda::Version ApiGateway::Deployment", short(typeName))
}

// IsSnapshot reports whether a resource is a numbered copy of another, of which there can be any number.
func IsSnapshot(typeName string) bool {
	return listed("Lambda::Version Lambda::LayerVersion ApiGateway::Deployment", short(typeName))
}
