package cdk_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"splitter/e2e/rig"
	"splitter/internal/cfn"
)

// toolLog is where the stand-ins for CDK's programs note what they were asked, a line each.
const toolLog = "tools.log"

// actAsTool synthesizes by copying the folder "synthesized", and publishes by naming the assets.
// The CLI fails with the text of the file "cannot-synth" or "cannot-publish", if there is one.
func actAsTool(name string, args []string) error {
	verb, _, _ := strings.Cut(args[0], "-")
	if reason, err := os.ReadFile("cannot-" + verb); err == nil && name == "cdk" {
		return errors.New(string(reason))
	}
	flag := func(name string) string { return args[slices.Index(args, name)+1] }
	document := func(path string) *cfn.Node {
		text, _ := cfn.ReadText(path)
		parsed, _ := cfn.ParseDocument(text)
		return parsed
	}
	line := fmt.Sprint(name, " ", verb, " in ", os.Getenv("AWS_REGION"))
	// The sandbox's token for an assumed role is its ARN.
	if identity := os.Getenv("AWS_PROFILE") + os.Getenv("AWS_SESSION_TOKEN"); identity != "" {
		line += " as " + identity
	}
	if verb == "synth" {
		if err := errors.Join(os.RemoveAll(flag("--output")), os.CopyFS(flag("--output"), os.DirFS("synthesized"))); err != nil {
			return err
		}
	} else {
		list := flag("--path")
		if name == "cdk" {
			list = document(filepath.Join(flag("--app"), "manifest.json")).
				Get("artifacts").Entries()[0].Value.Get("properties", "file").Scalar()
		}
		for _, asset := range slices.Concat(document(list).Get("files").Entries(), document(list).Get("dockerImages").Entries()) {
			line += " " + asset.Key
		}
	}
	file, err := os.OpenFile(toolLog, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, line)
	return errors.Join(err, file.Close())
}

// install makes the working folder a project that has a stand-in for one of CDK's programs.
func install(r *rig.Rig, program string) {
	r.Write("cdk.json", `{"app": "node app.js"}`)
	folder := filepath.Join(r.Dir, "node_modules", ".bin")
	r.Must(os.MkdirAll(folder, 0o755))
	r.Must(os.Symlink(self(r), filepath.Join(folder, program)))
}

// wantToolCalls requires what the stand-ins have been asked since the last time, in any order.
func wantToolCalls(r *rig.Rig, want ...string) {
	r.T.Helper()
	text, _ := os.ReadFile(filepath.Join(r.Dir, toolLog))
	got := slices.DeleteFunc(strings.Split(string(text), "\n"), func(line string) bool { return line == "" })
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		r.T.Errorf("CDK's programs were asked %q, want %q", got, want)
	}
	r.Write(toolLog, "")
}
