package sam

import (
	"context"
	"fmt"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/phrase"
	"splitter/internal/toolchain"
)

// Source is a template that has the Serverless transform. It has no uploads, since sam package has made them.
type Source struct{ Template *cfn.Template }

// Version gives the template as it is written. Its expanded form depends on the environment's parameters, so a deploy makes that.
func (s Source) Version(context.Context, toolchain.Target) (*toolchain.Version, error) {
	return &toolchain.Version{Template: s.Template, Delivery: toolchain.Delivery{Undeployable: checkPackaged(s.Template)}}, nil
}

// uploadedProperties gives, by type, the property in which sam package puts an address in place of a path.
var uploadedProperties = map[string]string{
	"AWS::Serverless::Function":        "CodeUri",
	"AWS::Serverless::LayerVersion":    "ContentUri",
	"AWS::Serverless::Api":             "DefinitionUri",
	"AWS::Serverless::HttpApi":         "DefinitionUri",
	"AWS::Serverless::StateMachine":    "DefinitionUri",
	"AWS::Serverless::GraphQLApi":      "SchemaUri",
	applicationType:                    "Location",
	"AWS::Lambda::Function":            "Code",
	"AWS::Lambda::LayerVersion":        "Content",
	"AWS::CloudFormation::Stack":       "TemplateURL",
	"AWS::AppSync::GraphQLSchema":      "DefinitionS3Location",
	"AWS::ApiGateway::RestApi":         "BodyS3Location",
	"AWS::StepFunctions::StateMachine": "DefinitionS3Location",
}

const standInAddress = "s3://unpackaged/files/"

func isLocalPath(n *cfn.Node) bool {
	return n.Is(cfn.String) && !strings.Contains(n.Text, "://") && !strings.Contains(n.Text, "{{resolve:")
}

func checkPackaged(t *cfn.Template) error {
	var ids []string
	for _, r := range t.Resources() {
		if asIfPackaged(r.Node, t.Section("Globals")) != r.Node || includesLocalFile(r.Node) {
			ids = append(ids, r.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return fmt.Errorf("the template is not packaged: the files of %s have not been uploaded\n"+
		"  Run: sam package --resolve-s3 --output-template-file packaged.yaml\n"+
		"  Then give that file with --template", phrase.ShortList(ids))
}

// AsIfPackaged gives a SAM template with a made-up address for each local path. Any other template is given as it is.
func AsIfPackaged(t *cfn.Template) *cfn.Template {
	if !t.HasTransform(cfn.Serverless) {
		return t
	}
	resources := t.Section("Resources").MapChildren(func(resource *cfn.Node) *cfn.Node {
		return asIfPackaged(resource, t.Section("Globals"))
	})
	return t.WithResources(resources)
}

// asIfPackaged gives a resource with an address for each local path, and the resource itself if it has none.
func asIfPackaged(resource, globals *cfn.Node) *cfn.Node {
	typeName, written := resource.Get("Type").Scalar(), resource.Get("Properties")
	properties := withAddress(written, uploadedProperties[typeName])
	switch typeName {
	case "AWS::Serverless::Function":
		properties = withCode(properties, globals.Get("Function"))
	case "AWS::Serverless::GraphQLApi":
		var withResolverCode func(n *cfn.Node) *cfn.Node
		withResolverCode = func(n *cfn.Node) *cfn.Node { return withAddress(n.MapChildren(withResolverCode), "CodeUri") }
		properties = withResolverCode(properties)
	}
	if properties == written {
		return resource
	}
	return resource.With("Properties", properties)
}

func withAddress(properties *cfn.Node, name string) *cfn.Node {
	if path := properties.Get(name); isLocalPath(path) {
		return properties.With(name, cfn.NewString(standInAddress+path.Text))
	}
	return properties
}

// withCode is for a function that names no code. It inherits a path, or else takes the template's folder or builds an image.
func withCode(properties, globals *cfn.Node) *cfn.Node {
	inherited := globals.Get("CodeUri")
	switch {
	case properties.Get("CodeUri") != nil, properties.Get("InlineCode") != nil, properties.Get("ImageUri") != nil,
		properties.Get("Fn::Transform") != nil:
		return properties
	case properties.Get("PackageType").Scalar() == "Image":
		return properties.With("ImageUri", cfn.NewString("unpackaged:latest"))
	case inherited == nil || isLocalPath(inherited):
		return properties.With("CodeUri", cfn.NewString(standInAddress+inherited.Scalar()))
	}
	return properties
}
