package cdk

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/phrase"
	"splitter/internal/toolchain"
)

func (s Stack) assetsID() string { return s.ID + ".assets" }

// readAssets reads the stack's own asset manifest. It gives nil for a synthesizer that writes none.
func (s Stack) readAssets() (*cfn.Node, error) {
	artifact := s.artifacts.Get(s.assetsID())
	if artifact.Get("type").Scalar() != assetsArtifact || !slices.Contains(s.artifact().Get("dependencies").Strings(), s.assetsID()) {
		return nil, nil
	}
	path, err := within(s.folder, artifact.Get("properties", "file"))
	if err != nil {
		return nil, err
	}
	return cfn.ReadDocument(path)
}

func (s Stack) isOwnTemplate(asset *cfn.Node) bool {
	return asset.Get("source", "path").Scalar() == s.property("templateFile").Scalar()
}

// templateDestination says where the stack's template is published. It is nil if it is not.
func (s Stack) templateDestination(manifest *cfn.Node) *cfn.Node {
	for _, asset := range manifest.Get("files").Entries() {
		if destinations := asset.Value.Get("destinations").Entries(); s.isOwnTemplate(asset.Value) && len(destinations) > 0 {
			return destinations[0].Value
		}
	}
	return nil
}

// uploads are a stack's file and image assets.
type uploads struct {
	tools
	stack    Stack
	manifest *cfn.Node
	target   toolchain.Target
}

func (u *uploads) Publish(ctx context.Context, _ toolchain.Site) error {
	files := u.manifest.Get("files").Filter(func(asset cfn.Field) bool {
		return !u.stack.isOwnTemplate(asset.Value) && !isCheck(asset.Key)
	})
	return u.publish(ctx, files, u.manifest.Get("dockerImages"))
}

func (u *uploads) PublishForPreview(ctx context.Context, _ toolchain.Site) error {
	return u.publish(ctx, u.manifest.Get("files").Filter(func(asset cfn.Field) bool {
		return strings.HasSuffix(asset.Value.Get("source", "path").Scalar(), ".nested"+templateSuffix)
	}), nil)
}

func (u *uploads) publish(ctx context.Context, files, images *cfn.Node) error {
	count := len(files.Entries()) + len(images.Entries())
	if count == 0 {
		return nil
	}
	fmt.Fprintf(u.log, "%s: publishing %s\n", u.stack.Name, phrase.Count(count, "asset"))
	// The list lies beside the app's own, since the paths and commands in it start from there.
	list, err := filepath.Abs(filepath.Join(u.stack.folder, "splitter-"+rand.Text()+".assets.json"))
	if err != nil {
		return err
	}
	chosen := u.manifest.With("files", cmp.Or(files, cfn.NewMap())).With("dockerImages", cmp.Or(images, cfn.NewMap()))
	if err := os.WriteFile(list, []byte(text(chosen)), 0o600); err != nil {
		return err
	}
	defer func() { _ = os.Remove(list) }()
	// The CLI comes first, since it can read whatever the app writes, and cdk-assets may lag behind.
	var output strings.Builder
	err = u.publishWithCLI(ctx, list, &output)
	isTooOld := err != nil && strings.Contains(output.String(), "Unknown command")
	if errors.Is(err, errNotInstalled) || isTooOld {
		output.Reset()
		if err = u.run(ctx, u.target, &output, "cdk-assets", "publish", "--path", list); errors.Is(err, errNotInstalled) {
			return fmt.Errorf("%s has assets, and there is no CDK CLI with the command publish-assets\n"+
				"  Run: npm install --save-dev aws-cdk@latest\n  Or, to keep an older CLI: npm install --save-dev cdk-assets", u.stack.Name)
		}
	}
	if err != nil {
		return fmt.Errorf("publish the assets of %s: %w\n%s\n  No stack was changed", u.stack.Name, err, strings.TrimSpace(output.String()))
	}
	return nil
}

// publishWithCLI gives the CLI an assembly of an empty stack that has just these assets. In the app's
// own it would also publish templates that are never deployed, and refuse the stack for its size.
func (u *uploads) publishWithCLI(ctx context.Context, list string, output io.Writer) error {
	scratch, err := os.MkdirTemp("", "splitter-assets")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	s := u.stack
	assets := s.artifacts.Get(s.assetsID()).Without("dependencies")
	artifacts := cfn.NewMap(
		cfn.Pair(s.assetsID(), assets.With("properties", assets.Get("properties").With("file", cfn.NewString(list)))),
		cfn.Pair(s.ID, cfn.NewMap(
			cfn.Pair("type", cfn.NewString(stackArtifact)), cfn.Pair("environment", s.artifact().Get("environment")),
			cfn.Pair("properties", s.property().With("templateFile", cfn.NewString("empty.json"))),
			cfn.Pair("dependencies", cfn.NewStrings(s.assetsID())))))
	for name, document := range map[string]*cfn.Node{
		ManifestFile: cfn.NewMap(cfn.Pair("version", u.manifest.Get("version")), cfn.Pair("artifacts", artifacts)),
		"empty.json": cfn.NewMap(),
	} {
		if err := os.WriteFile(filepath.Join(scratch, name), []byte(text(document)), 0o600); err != nil {
			return err
		}
	}
	// The empty --build keeps the CLI from running that of cdk.json again.
	return u.run(ctx, u.target, output, "cdk", "publish-assets", "--unstable=publish-assets",
		"--app", scratch, "--build=", "--concurrency=8", "--no-notices")
}
