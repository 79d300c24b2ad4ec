package sandbox

import (
	"encoding/json"
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/sandbox/wire"
)

// The resource types whose behaviour the sandbox models beyond their schema.
const (
	aliasType          = "AWS::Lambda::Alias"
	apiResourceType    = "AWS::ApiGateway::Resource"
	attachmentType     = "AWS::SecretsManager::SecretTargetAttachment"
	bucketType         = "AWS::S3::Bucket"
	dbClusterType      = "AWS::RDS::DBCluster"
	dbInstanceType     = "AWS::RDS::DBInstance"
	functionType       = "AWS::Lambda::Function"
	httpDeploymentType = "AWS::ApiGatewayV2::Deployment"
	httpRouteType      = "AWS::ApiGatewayV2::Route"
	httpStageType      = "AWS::ApiGatewayV2::Stage"
	launchTemplateType = "AWS::EC2::LaunchTemplate"
	methodType         = "AWS::ApiGateway::Method"
	parameterType      = "AWS::SSM::Parameter"
	queueType          = "AWS::SQS::Queue"
	repositoryType     = "AWS::ECR::Repository"
	restAPIType        = "AWS::ApiGateway::RestApi"
	restDeploymentType = "AWS::ApiGateway::Deployment"
	restStageType      = "AWS::ApiGateway::Stage"
	rotationType       = "AWS::SecretsManager::RotationSchedule"
	secretType         = "AWS::SecretsManager::Secret" //nolint:gosec // a type's name
	topicType          = "AWS::SNS::Topic"
	versionType        = "AWS::Lambda::Version"
)

func taggable(typ string) bool { return slices.Contains(catalog.Lookup(typ).Properties, "Tags") }

// replaces reports whether the two sets of properties differ in something create-only.
func replaces(typ string, before, after *cfn.Node) bool {
	return slices.ContainsFunc(differingKeys(before, after), func(name string) bool {
		return recreation(typ, name, before.Get(name), after.Get(name)) == "Always"
	})
}

// lacksUpdatePolicy reports whether an edit replaces a resource for want of the policy that has it made in place (F106).
// What a change set shows of that is unknown, so here it shows no more than the schema does.
func lacksUpdatePolicy(typ string, written, before, after *cfn.Node) bool {
	needsPolicy := func(policy string, properties ...string) bool {
		isEdited := slices.ContainsFunc(differingKeys(before, after), func(name string) bool { return slices.Contains(properties, name) })
		return isEdited && written.Get("UpdatePolicy", policy).Scalar() != "true"
	}
	switch typ {
	case "AWS::OpenSearchService::Domain", "AWS::Elasticsearch::Domain":
		return needsPolicy("EnableVersionUpgrade", "EngineVersion", "ElasticsearchVersion")
	case "AWS::ElastiCache::ReplicationGroup":
		return needsPolicy("UseOnlineResharding", "NumNodeGroups", "NodeGroupConfiguration")
	}
	return false
}

// recreation is the RequiresRecreation of a change to one top-level property.
func recreation(typ, name string, before, after *cfn.Node) string {
	facts := catalog.Lookup(typ)
	switch {
	case catalog.IsCustom(typ) && name == "ServiceToken":
		return "Always"
	case catalog.IsCustom(typ), typ == catalog.CDKMetadata:
		return "Conditionally"
	case slices.Contains(facts.CreateOnly, name), facts.Known && !facts.Updatable:
		return "Always"
	}
	for _, path := range facts.CreateOnly {
		if rest, below := strings.CutPrefix(path, name+"/"); below && differsAt(before, after, strings.Split(rest, "/")) {
			return "Always"
		}
	}
	if slices.ContainsFunc(facts.ConditionalCreateOnly, func(path string) bool {
		return path == name || strings.HasPrefix(path, name+"/")
	}) {
		return "Conditionally"
	}
	return "Never"
}

// differsAt compares what lies at a catalogue path. Behind an intrinsic, anything may differ.
func differsAt(a, b *cfn.Node, path []string) bool {
	if len(path) == 0 || isIntrinsic(a) || isIntrinsic(b) {
		return !a.Equal(b)
	}
	if path[0] != "*" {
		return differsAt(a.Get(path[0]), b.Get(path[0]), path[1:])
	}
	for i := range max(len(a.Elements()), len(b.Elements())) {
		if differsAt(a.Index(i), b.Index(i), path[1:]) {
			return true
		}
	}
	return false
}

// withoutWriteOnly drops the properties that are never read back (F30).
func withoutWriteOnly(typ string, properties *cfn.Node) *cfn.Node {
	for _, path := range catalog.Lookup(typ).WriteOnly {
		properties = withoutPath(properties, strings.Split(path, "/"))
	}
	return properties
}

func withoutPath(n *cfn.Node, path []string) *cfn.Node {
	switch {
	case len(path) == 0:
		return nil
	case path[0] == "*" && len(n.Elements()) > 0:
		kept := make([]*cfn.Node, 0, len(n.Elements()))
		for _, entry := range n.Elements() {
			if rest := withoutPath(entry, path[1:]); rest != nil {
				kept = append(kept, rest)
			}
		}
		return cfn.NewList(kept...)
	case n.Get(path[0]) == nil:
		return n
	}
	return with(n, path[0], withoutPath(n.Get(path[0]), path[1:]))
}

type typeSchema struct {
	TypeName              string              `json:"typeName"`
	Properties            map[string]struct{} `json:"properties"`
	PrimaryIdentifier     []string            `json:"primaryIdentifier"`
	CreateOnly            []string            `json:"createOnlyProperties,omitempty"`
	ConditionalCreateOnly []string            `json:"conditionalCreateOnlyProperties,omitempty"`
	WriteOnly             []string            `json:"writeOnlyProperties,omitempty"`
	ReadOnly              []string            `json:"readOnlyProperties,omitempty"`
	Handlers              map[string]handler  `json:"handlers,omitempty"`
}

type handler struct {
	Permissions []string `json:"permissions"`
}

// handlerOf makes up a handler's permissions from the type's name, but for the one that F96 records.
func handlerOf(typ, verb string) handler {
	parts := strings.Split(typ, "::")
	h := handler{[]string{strings.ToLower(parts[1]) + ":" + verb + parts[2]}}
	if verb == "Describe" && (typ == secretType || typ == attachmentType) {
		h.Permissions = append(h.Permissions, "secretsmanager:GetSecretValue")
	}
	return h
}

func (r *Region) describeType(in wire.Form) (wire.Fields, error) {
	facts := catalog.Lookup(in.Get("TypeName"))
	if !facts.Known || facts.Name == catalog.CDKMetadata {
		return nil, &wire.Error{Status: 404, Code: "TypeNotFoundException", Message: "The type '" + facts.Name + "' cannot be found."}
	}
	pointers := func(paths []string) []string {
		out := make([]string, len(paths))
		for i, path := range paths {
			out[i] = "/properties/" + path
		}
		return out
	}
	schema := typeSchema{
		facts.Name, map[string]struct{}{}, pointers(facts.Keys), pointers(facts.CreateOnly),
		pointers(facts.ConditionalCreateOnly), pointers(facts.WriteOnly), pointers(facts.ReadOnly), nil,
	}
	for _, name := range slices.Concat(facts.Properties, facts.Keys) {
		schema.Properties[name] = struct{}{}
	}
	provisioning := "NON_PROVISIONABLE" // F25
	if facts.Importable {
		provisioning, schema.Handlers = "IMMUTABLE", map[string]handler{
			"create": handlerOf(facts.Name, "Create"), "read": handlerOf(facts.Name, "Describe"),
			"delete": handlerOf(facts.Name, "Delete"), "list": handlerOf(facts.Name, "List"),
		}
		if facts.Updatable {
			provisioning, schema.Handlers["update"] = "FULLY_MUTABLE", handlerOf(facts.Name, "Update")
		}
	}
	body, err := json.Marshal(schema)
	return wire.Fields{
		wire.Text("Type", "RESOURCE"), wire.Text("TypeName", facts.Name), wire.Text("Visibility", "PUBLIC"),
		wire.Text("ProvisioningType", provisioning), wire.Text("DeprecatedStatus", "LIVE"), wire.Text("Schema", string(body)),
	}, err
}
