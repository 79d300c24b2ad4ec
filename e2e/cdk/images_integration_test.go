//go:build integration

package cdk_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/sandbox"
)

// emptyRegistry answers as ECR does for a repository with no image. The sandbox has no ECR.
func emptyRegistry(w http.ResponseWriter, request *http.Request) {
	_, action, _ := strings.Cut(request.Header.Get("X-Amz-Target"), ".")
	switch w.Header().Set("Content-Type", "application/x-amz-json-1.1"); action {
	case "DescribeRepositories":
		fmt.Fprint(w, `{"repositories": [{"repositoryUri": "registry.invalid/assets"}]}`)
	case "GetAuthorizationToken":
		fmt.Fprint(w, `{"authorizationData": [{"authorizationToken": "QVdTOnRlc3Q=", "proxyEndpoint": "https://registry.invalid"}]}`)
	default:
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"__type": "ImageNotFoundException"}`)
	}
}

// standInDocker has no image, and notes what it is asked.
const standInDocker = `#!/bin/sh
[ "$1" = login ] && cat >/dev/null
[ "$1" = build ] && [ ! -f Dockerfile ] && exit 1
echo "$@" >>"$DOCKER_LOG"
[ "$1" != inspect ]
`

func TestIntegrationImagesAndNestedTemplates(t *testing.T) {
	r := project(t, filepath.Join("testdata", "image"), "shop")
	registry := httptest.NewServer(http.HandlerFunc(emptyRegistry))
	defer registry.Close()
	docker, log := r.Write("docker", standInDocker), r.Write("docker.log", "")
	r.Must(os.Chmod(docker, 0o755))
	deploy := []string{"CDK_DOCKER=" + docker, "DOCKER_LOG=" + log, "AWS_ENDPOINT_URL_ECR=" + registry.URL, "deploy", "--stack", "shop"}

	node(r, "app.js")
	r.Splitter(0, "plan", "--offline", "--yes", "--stack", "shop", "--template", "cdk.out/shop.template.json")
	splitter(r, 0, append(deploy, "--dry-run", "--template", "cdk.out")...)
	if objects := r.Box.S3().Objects(); len(objects) != 2 || rig.Read(t, log) != "" {
		t.Errorf("a dry run left %d objects, want the marker and the nested template, and ran docker with:\n%s",
			len(objects), rig.Read(t, log))
	}

	r.Box.Intercept(func(call sandbox.Call) sandbox.Fault {
		if pushed, _ := os.ReadFile(log); call.Action == "CreateChangeSet" && !strings.Contains(string(pushed), "push") {
			t.Errorf("%s got a change set before the image was pushed", call.Stack)
		}
		return sandbox.NoFault
	})
	splitter(r, 0, append(deploy, "--yes", "--template", "cdk.out")...)
	tag := regexp.MustCompile(`push registry.invalid/assets:([0-9a-f]{64})`).FindStringSubmatch(rig.Read(t, log))
	if tag == nil || !strings.Contains(r.Region.Stacks()["shop"].Template, tag[1]) || !has(r.Region, "Alerts") {
		t.Errorf("the function does not name the image that was pushed, or the nested stack is empty. docker was run with:\n%s",
			rig.Read(t, log))
	}
}
