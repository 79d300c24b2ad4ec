package serverless

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"splitter/internal/cfn"
	"splitter/internal/phrase"
	"splitter/internal/stack"
	"splitter/internal/toolchain"
	"splitter/plan"
)

const (
	bucketID          = plan.ServerlessBucket
	concurrentUploads = 8
)

// artifacts are the files of a package that go to the deployment bucket.
type artifacts struct {
	*Package
	// paths gives each file by its name in the bucket's directory.
	paths map[string]string
}

// bucketName is empty unless the service names a bucket of its own.
func (p *Package) bucketName() string {
	return cmp.Or(p.provider.Get("deploymentBucket").Scalar(), p.provider.Get("deploymentBucketObject", "name").Scalar())
}

// findArtifacts requires each file that the template names.
// It takes the folder's other archives too, since a nested template may name them.
func (p *Package) findArtifacts() (*artifacts, error) {
	if id := p.packagedAtAnotherTime(); id != "" {
		return nil, fmt.Errorf("the code of %s in %s is from another packaging than %s\n  %s", id, TemplateFile, stateFile, repackage)
	}
	entries, err := os.ReadDir(p.folder)
	if err != nil {
		return nil, err
	}
	found := &artifacts{p, map[string]string{}}
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && (isArchive(name) || cfn.Mentions(p.template.Root, name)) {
			found.paths[name] = filepath.Join(p.folder, name)
		}
	}
	var missing []string
	for _, name := range p.namedArtifacts() {
		if found.paths[name] == "" {
			found.paths[name] = p.findOwnArtifact(name)
		}
		if found.paths[name] == "" {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("%s lacks %s, which its template names\n  %s. An artifact of your own is looked for from the working folder",
			p.folder, phrase.List(missing), repackage)
	}
	return found, nil
}

// packagedAtAnotherTime names a function whose key is in another directory of the same stage.
func (p *Package) packagedAtAnotherTime() string {
	for _, r := range p.template.Resources() {
		key := r.Properties().Get("Code", "S3Key").Scalar()
		if strings.HasPrefix(key, p.keyPrefix()) && !strings.HasPrefix(key, p.directory+"/") {
			return r.ID
		}
	}
	return ""
}

func isArchive(name string) bool { return filepath.Ext(name) == ".zip" }

// namedArtifacts leaves out a layer that has not changed, whose key is in an earlier directory.
func (p *Package) namedArtifacts() []string {
	names := map[string]bool{}
	p.template.Root.Walk(func(n *cfn.Node) bool {
		if name, isOurs := strings.CutPrefix(n.Get("S3Key").Scalar(), p.directory+"/"); isOurs {
			names[name] = true
		}
		return true
	})
	return slices.Sorted(maps.Keys(names))
}

// findOwnArtifact looks for a file that the service gives as package.artifact. The framework does not copy those into the package.
func (p *Package) findOwnArtifact(name string) string {
	owners := []*cfn.Node{p.service.Get("initialServerlessConfig")}
	for _, f := range slices.Concat(p.service.Get("functions").Entries(), p.service.Get("layers").Entries()) {
		owners = append(owners, f.Value)
	}
	for _, owner := range owners {
		own := filepath.FromSlash(owner.Get("package", "artifact").Scalar())
		// What is in the framework's own folder by now may be from a later packaging.
		if filepath.Base(own) != name || filepath.Base(filepath.Dir(own)) == ".serverless" {
			continue
		}
		for _, candidate := range []string{filepath.Join(p.folder, "..", own), own} {
			if _, err := os.Stat(candidate); err == nil {
				return candidate
			}
		}
	}
	return ""
}

func (a artifacts) Publish(ctx context.Context, site toolchain.Site) error {
	return a.upload(ctx, site, slices.Sorted(maps.Keys(a.paths)))
}

// PublishForPreview uploads the nested templates that a plugin has written, if there is a bucket yet.
func (a artifacts) PublishForPreview(ctx context.Context, site toolchain.Site) error {
	if a.bucketAt(site) == "" {
		return nil
	}
	return a.upload(ctx, site, slices.DeleteFunc(slices.Sorted(maps.Keys(a.paths)), func(name string) bool {
		return filepath.Ext(name) != ".json"
	}))
}

func (a artifacts) bucketAt(site toolchain.Site) string {
	return cmp.Or(a.bucketName(), site.PhysicalID(bucketID))
}

func (a artifacts) upload(ctx context.Context, site toolchain.Site, names []string) error {
	bucket := a.bucketAt(site)
	switch {
	case len(names) == 0:
		return nil
	case bucket == "":
		return fmt.Errorf("%s has no %s to upload to\n  Name a bucket that exists in provider.deploymentBucket, and package again",
			a.Stack(), bucketID)
	}
	fmt.Fprintf(a.log, "%s: uploading %s to %s\n", a.Stack(), phrase.Count(len(names), "artifact"), bucket)
	options := a.provider.Get("deploymentBucketObject")
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentUploads)
	for _, name := range names {
		group.Go(func() error {
			return site.Upload(ctx, stack.Upload{
				Path: a.paths[name], Bucket: bucket, Key: a.directory + "/" + name,
				Encryption: options.Get("serverSideEncryption").Scalar(), KMSKey: options.Get("sseKMSKeyId").Scalar(),
			})
		})
	}
	return group.Wait()
}
