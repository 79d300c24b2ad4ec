package main

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const specPackage = "@aws-cdk/aws-service-spec@0.1.239"

// spec is one resource of the service specification.
type spec struct {
	Name       string   `json:"cloudFormationType"`
	Keys       []string `json:"primaryIdentifier"`
	RefKeys    []string `json:"cfnRefIdentifier"`
	Stateful   bool     `json:"isStateful"`
	Properties map[string]struct {
		Replacement string `json:"causesReplacement"`
	} `json:"properties"`
	Attributes map[string]struct {
		Type valueType `json:"type"`
	} `json:"attributes"`
}

type valueType struct {
	Type string `json:"type"`
}

// suffix marks an attribute's kind. Objects have none: a template cannot pass one around.
func (v valueType) suffix() (string, bool) {
	switch v.Type {
	case "string", "date-time":
		return "", true
	case "integer", "number":
		return ":n", true
	case "boolean":
		return ":b", true
	case "array":
		return ":l", true
	}
	return "", false
}

func readSpecs(ctx context.Context) (map[string]spec, error) {
	folder, err := os.MkdirTemp("", "service-spec")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	pack := exec.CommandContext(ctx, "npm", "pack", "--silent", specPackage)
	pack.Dir, pack.Stderr = folder, os.Stderr
	name, err := pack.Output()
	if err != nil {
		return nil, fmt.Errorf("npm pack: %w", err)
	}
	file, err := os.Open(filepath.Join(folder, strings.TrimSpace(string(name))))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	for archive := tar.NewReader(unzipped); ; {
		entry, err := archive.Next()
		if err != nil {
			return nil, fmt.Errorf("find db.json.gz: %w", err)
		}
		if entry.Name == "package/db.json.gz" {
			return decodeSpecs(archive)
		}
	}
}

func decodeSpecs(zipped io.Reader) (map[string]spec, error) {
	text, err := gzip.NewReader(zipped)
	if err != nil {
		return nil, err
	}
	var db struct {
		Schema struct {
			Resource struct {
				Entities []spec `json:"entities"`
			} `json:"resource"`
		} `json:"schema"`
	}
	if err := json.NewDecoder(text).Decode(&db); err != nil {
		return nil, err
	}
	specs := map[string]spec{}
	for _, s := range db.Schema.Resource.Entities {
		specs[s.Name] = s
	}
	return specs, nil
}
