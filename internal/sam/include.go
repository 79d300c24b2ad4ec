package sam

import (
	"context"
	"fmt"
	"strings"

	"splitter/internal/cfn"
)

// CloudFormation runs AWS::Include before SAM, which reads what it brings: most often an API's definition.

// Fetch reads an object from S3.
type Fetch func(ctx context.Context, bucket, key string) ([]byte, error)

// includedLocation gives what a map includes beside its other entries, or nil.
func includedLocation(n *cfn.Node) *cfn.Node {
	if call := n.Get("Fn::Transform"); call.Get("Name").Scalar() == "AWS::Include" {
		return call.Get("Parameters", "Location")
	}
	return nil
}

func includesLocalFile(resource *cfn.Node) bool {
	return resource.Contains(func(n *cfn.Node) bool { return isLocalPath(includedLocation(n)) })
}

// withIncludes gives the template's tree with each included document in its place.
func (r Request) withIncludes(ctx context.Context) (*cfn.Node, error) {
	eval := cfn.NewEvaluator(r.Template, r.Env)
	var failure error
	var include func(n *cfn.Node) *cfn.Node
	include = func(n *cfn.Node) *cfn.Node {
		location := includedLocation(n)
		if n = n.MapChildren(include); location == nil || failure != nil {
			return n
		}
		var document *cfn.Node
		if document, failure = r.readIncluded(ctx, eval, location); failure != nil {
			return n
		}
		if n = n.Without("Fn::Transform"); len(n.Entries()) == 0 {
			return document
		}
		for _, f := range document.Entries() {
			n = n.With(f.Key, f.Value)
		}
		return n
	}
	root := include(r.Template.Root)
	return root, failure
}

func (r Request) readIncluded(ctx context.Context, eval *cfn.Evaluator, location *cfn.Node) (*cfn.Node, error) {
	address, err := eval.Eval(location)
	path, isInS3 := strings.CutPrefix(address.Scalar(), "s3://")
	if err != nil || !isInS3 || !cfn.IsKnown(address) || r.Fetch == nil {
		return nil, unsupported("AWS::Include names "+location.JSON()+", which cannot be read from here",
			"Write its content into the template.")
	}
	bucket, key, _ := strings.Cut(path, "/")
	data, err := r.Fetch(ctx, bucket, key)
	if err != nil {
		return nil, fmt.Errorf("the template includes a document that SAM needs: %w", err)
	}
	document, err := cfn.ParseDocument(string(data))
	if err != nil {
		return nil, cfn.InFile(address.Text, err)
	}
	return document, nil
}

// withBlankDefinition gives an API whose definition is included one with no paths, which makes as many resources.
func withBlankDefinition(resource *cfn.Node) *cfn.Node {
	properties := resource.Get("Properties")
	if !cfn.Uses(properties.Get("DefinitionBody"), "Fn::Transform") {
		return resource
	}
	blank := cfn.NewMap(cfn.Pair("openapi", cfn.NewString("3.0.1")), cfn.Pair("paths", cfn.NewMap()))
	return resource.With("Properties", properties.With("DefinitionBody", blank))
}
