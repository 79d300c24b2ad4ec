package serverless_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"splitter/internal/serverless"
	"splitter/internal/stack"
	"splitter/internal/toolchain"
)

type site struct {
	sync.Mutex
	uploads []stack.Upload
}

func (s *site) Upload(_ context.Context, upload stack.Upload) error {
	s.Lock()
	defer s.Unlock()
	s.uploads = append(s.uploads, upload)
	return nil
}

func (*site) PhysicalID(string) string { return "" }

func TestArtifactsGoWhereTheTemplateExpectsThem(t *testing.T) {
	service := t.TempDir()
	for name, text := range map[string]string{
		"out/" + serverless.TemplateFile: `{"Resources": {
			"A": {"Type": "AWS::Lambda::Function", "Properties": {"Code": {"S3Bucket": "ours", "S3Key": "sls/shop/prod/2/shop.zip"}}},
			"B": {"Type": "AWS::Lambda::Function", "Properties": {"Code": {"S3Bucket": "ours", "S3Key": "sls/shop/prod/2/own.jar"}}},
			"Unchanged": {"Type": "AWS::Lambda::LayerVersion", "Properties": {"Content": {"S3Bucket": "ours", "S3Key": "sls/shop/prod/1/old.zip"}}}}}`,
		"out/serverless-state.json": `{"package": {"artifactDirectoryName": "sls/shop/prod/2"}, "service": {"service": "shop",
			"provider": {"stage": "dev", "deploymentBucket": "ours", "deploymentBucketObject": {"serverSideEncryption": "aws:kms", "sseKMSKeyId": "key"}},
			"functions": {"b": {"package": {"artifact": "build/own.jar"}}}}}`,
		"out/shop.zip": "", "out/notes.txt": "", "build/own.jar": "",
	} {
		path := filepath.Join(service, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	p, err := serverless.Open(serverless.FolderOf(filepath.Join(service, "out", serverless.TemplateFile)), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	version, _ := p.Version(t.Context(), toolchain.Target{Stack: "shop-prod"})
	if version.Undeployable != nil || len(version.Foundation) > 0 {
		t.Fatalf("the version needs %v first, or cannot be deployed: %v", version.Foundation, version.Undeployable)
	}
	got := &site{}
	if err := version.Uploads.Publish(t.Context(), got); err != nil {
		t.Fatal(err)
	}
	slices.SortFunc(got.uploads, func(a, b stack.Upload) int { return strings.Compare(a.Key, b.Key) })
	upload := func(path, key string) stack.Upload {
		return stack.Upload{Path: filepath.Join(service, path), Bucket: "ours", Key: key, Encryption: "aws:kms", KMSKey: "key"}
	}
	want := []stack.Upload{upload("build/own.jar", "sls/shop/prod/2/own.jar"), upload("out/shop.zip", "sls/shop/prod/2/shop.zip")}
	if diff := cmp.Diff(want, got.uploads); diff != "" {
		t.Error(diff)
	}
}
