package cdk

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"splitter/internal/cfn"
)

// Part is one deployment among those that take a stack's place.
type Part struct {
	// Name is the stack's name in CloudFormation.
	Name string
	// Suffix goes after the whole's artifact id and construct path. The part with none takes the
	// whole's place, and keeps whatever belongs to no other.
	Suffix   string
	Template *cfn.Template
	// Protected turns termination protection on, and Role replaces CloudFormation's service role.
	Protected bool
	Role      string
	// Check is a command that cdk deploy runs before it deploys the part. See check.go.
	Check []string
}

// How a stack's files end: its template as the CLI deploys it, and its template and properties as the app wrote them.
const (
	templateSuffix = ".template.json"
	wholeSuffix    = ".whole.json"
	settingsSuffix = ".whole-properties.json"
)

// WholeTemplatePath is where KeepWhole keeps the template as the app wrote it.
func (s Stack) WholeTemplatePath() string { return filepath.Join(s.folder, s.ID+wholeSuffix) }

// KeepWhole saves the stack's template, before Divide overwrites it.
func (s Stack) KeepWhole(t *cfn.Template) error {
	return os.WriteFile(s.WholeTemplatePath(), []byte(t.Text()), 0o644)
}

// Divide rewrites the assembly so that it deploys the parts, in order, in place of the stack.
func (s Stack) Divide(parts []Part) error {
	d := &division{Stack: s, parts: parts, files: map[string]string{}}
	var err error
	if d.manifest, err = cfn.ReadDocument(filepath.Join(s.folder, ManifestFile)); err != nil {
		return err
	}
	d.whole = d.manifest.Get("artifacts", s.ID)
	if d.assets, err = s.readAssets(); err != nil {
		return err
	}
	artifacts, err := d.artifacts()
	if err != nil {
		return err
	}
	d.put(s.ID+settingsSuffix, d.whole.Get("properties"))
	d.put(ManifestFile, d.manifest.With("artifacts", cfn.NewMap(artifacts...)))
	for name, text := range d.files {
		if err := os.WriteFile(filepath.Join(s.folder, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

type division struct {
	Stack
	parts           []Part
	manifest, whole *cfn.Node
	// assets is the whole's asset manifest. Some synthesizers write none.
	assets *cfn.Node
	// files holds what is to be written, by name.
	files map[string]string
}

func (d *division) put(name string, document *cfn.Node) { d.files[name] = text(document) }

func text(document *cfn.Node) string { return cfn.New(document, cfn.JSON).Text() }

func (d *division) artifacts() ([]cfn.Field, error) {
	var ids []string
	for _, part := range d.parts {
		if ids = append(ids, d.ID+part.Suffix); part.Suffix != "" && d.manifest.Get("artifacts", d.ID+part.Suffix) != nil {
			return nil, fmt.Errorf("the app has a stack %s of its own, and a part of %s needs that id\n  Rename one of them",
				d.Path+part.Suffix, d.Name)
		}
	}
	var artifacts []cfn.Field
	for _, artifact := range d.manifest.Get("artifacts").Entries() {
		switch needs := artifact.Value.Get("dependencies").Strings(); {
		case artifact.Key == d.assetsID() && d.assets != nil:
		case artifact.Key == d.ID:
			for i, part := range d.parts {
				made, err := d.artifactsOf(part, ids[:i])
				if err != nil {
					return nil, err
				}
				artifacts = append(artifacts, made...)
			}
		case slices.Contains(needs, d.ID):
			// What waited for the whole waits for every part.
			artifacts = append(artifacts, artifact.WithValue(artifact.Value.With("dependencies", replaced(needs, d.ID, ids...))))
		default:
			artifacts = append(artifacts, artifact)
		}
	}
	return artifacts, nil
}

func replaced(list []string, old string, with ...string) *cfn.Node {
	return cfn.NewStrings(append(slices.DeleteFunc(slices.Clone(list), func(item string) bool { return item == old }), with...)...)
}

// artifactsOf makes a part's artifacts. It waits for all earlier parts, since their order stands in for DependsOn.
func (d *division) artifactsOf(part Part, earlier []string) ([]cfn.Field, error) {
	id, properties := d.ID+part.Suffix, d.whole.Get("properties")
	templateFile, template := id+templateSuffix, part.Template.Text()
	d.files[templateFile] = template
	properties = properties.With("templateFile", cfn.NewString(templateFile)).With("stackName", cfn.NewString(part.Name))
	if part.Protected {
		properties = properties.With("terminationProtection", cfn.NewBool(true))
	}
	if part.Role != "" {
		properties = properties.With("cloudFormationExecutionRoleArn", cfn.NewString(part.Role))
	}
	if given := properties.Get("parameters"); given != nil {
		properties = properties.With("parameters", given.Filter(func(f cfn.Field) bool {
			return part.Template.Root.Get("Parameters", f.Key) != nil
		}))
	}
	// Left at the whole's address, the CLI would send the whole template to every part.
	properties = properties.Without("stackTemplateAssetObjectUrl")
	var artifacts []cfn.Field
	needs := earlier
	if d.assets != nil {
		sum := sha256.Sum256([]byte(template))
		assets, url := d.assetsOf(part, templateFile, hex.EncodeToString(sum[:]))
		if url != "" {
			properties = properties.With("stackTemplateAssetObjectUrl", cfn.NewString(url))
			check := d.checkAsset(part)
			assets = assets.With("files", assets.Get("files").With(check.Key, check.Value))
		}
		d.put(id+".assets.json", assets)
		old := d.manifest.Get("artifacts", d.assetsID())
		artifacts = append(artifacts,
			cfn.Pair(id+".assets", old.With("properties", old.Get("properties").With("file", cfn.NewString(id+".assets.json")))))
		properties = properties.With("additionalDependencies",
			replaced(properties.Get("additionalDependencies").Strings(), d.assetsID(), id+".assets"))
		needs = append(slices.Clone(earlier), id+".assets")
	}
	artifact, err := d.withMetadata(d.whole.With("properties", properties).With("displayName", cfn.NewString(d.Path+part.Suffix)).
		With("dependencies", replaced(d.whole.Get("dependencies").Strings(), d.assetsID(), needs...)), part)
	return append(artifacts, cfn.Pair(id, artifact)), err
}

// assetsOf gives a part's asset manifest and its template's address. The source publishes every
// asset, since a nested stack may name some; any other part publishes those that it names.
func (d *division) assetsOf(part Part, templateFile, hash string) (assets *cfn.Node, url string) {
	assets, template := d.assets, d.files[templateFile]
	for _, kind := range []string{"files", "dockerImages"} {
		var kept []cfn.Field
		for _, asset := range d.assets.Get(kind).Entries() {
			// An asset's id is its hash, at times with more after a hyphen.
			old, _, _ := strings.Cut(asset.Key, "-")
			switch {
			case d.isOwnTemplate(asset.Value):
				url = strings.ReplaceAll(d.whole.Get("properties", "stackTemplateAssetObjectUrl").Scalar(), old, hash)
				kept = append(kept, cfn.Pair(hash, asset.Value.With("displayName", cfn.NewString(part.Name+" Template")).
					With("source", asset.Value.Get("source").With("path", cfn.NewString(templateFile))).
					With("destinations", asset.Value.Get("destinations").MapChildren(func(to *cfn.Node) *cfn.Node {
						return to.With("objectKey", cfn.NewString(strings.ReplaceAll(to.Get("objectKey").Scalar(), old, hash)))
					}))))
			case part.Name == d.Name || strings.Contains(template, old):
				kept = append(kept, asset)
			}
		}
		assets = assets.With(kind, cfn.NewMap(kept...))
	}
	return assets, url
}
