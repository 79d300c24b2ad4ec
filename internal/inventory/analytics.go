package inventory

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// maxAnalytics bounds the decoded list, and the names that it spells out.
const maxAnalytics = 8 << 20

var errAnalyticsSize = fmt.Errorf("it unpacks to more than %d bytes", maxAnalytics)

// CDK is what CDKMetadata says of the app that made a template.
type CDK struct {
	// Version is that of aws-cdk-lib, and Runtime reads like node.js/v20.20.2.
	Version string `json:"version,omitempty"`
	Runtime string `json:"runtime,omitempty"`
	// Classes are the construct classes in use, such as aws-cdk-lib.aws_s3.Bucket.
	Classes []string `json:"classes"`
}

// DecodeAnalytics reads the Analytics property of CDKMetadata.
func DecodeAnalytics(value string) (*CDK, error) {
	packed, ok := strings.CutPrefix(value, "v2:deflate64:")
	if !ok {
		return nil, errors.New("it does not start with v2:deflate64")
	}
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed)))
	if err != nil {
		return nil, err
	}
	list, err := io.ReadAll(io.LimitReader(unpacked, maxAnalytics+1))
	if err != nil {
		return nil, err
	}
	if len(list) > maxAnalytics {
		return nil, errAnalyticsSize
	}
	entries, err := spellOut(string(list))
	if err != nil {
		return nil, err
	}
	cdk := &CDK{Classes: []string{}}
	for _, entry := range entries {
		version, class, _ := strings.Cut(entry, "!")
		if class == "jsii-runtime.Runtime" {
			cdk.Runtime = version
			continue
		}
		if strings.HasPrefix(class, "aws-cdk-lib.") || strings.HasPrefix(class, "@aws-cdk/core.") {
			cdk.Version = version
		}
		cdk.Classes = append(cdk.Classes, class)
	}
	slices.Sort(cdk.Classes)
	cdk.Classes = slices.Compact(cdk.Classes)
	return cdk, nil
}

// spellOut turns "a.{b,c.{d,e}}" into a.b, a.c.d and a.c.e. A JSON list after a name tells how the
// class was used, and is passed over.
func spellOut(list string) ([]string, error) {
	var (
		entries []string
		name    []byte
		// opens holds the length of the prefix at each open brace.
		opens   = []int{0}
		pending bool
		total   int
	)
	list += ","
	for i := 0; i < len(list); i++ {
		switch c := list[i]; c {
		case '[':
			usage := json.NewDecoder(strings.NewReader(list[i:]))
			if err := usage.Decode(new(json.RawMessage)); err != nil {
				return nil, err
			}
			i += int(usage.InputOffset()) - 1
		case '{':
			opens, pending = append(opens, len(name)), true
		case ',', '}':
			if pending && len(name) > 0 {
				if total += len(name); total > maxAnalytics {
					return nil, errAnalyticsSize
				}
				entries = append(entries, string(name))
			}
			if c == '}' {
				opens = opens[:len(opens)-1]
			}
			if len(opens) == 0 {
				return nil, errors.New("it closes a brace that is not open")
			}
			name, pending = name[:opens[len(opens)-1]], c == ','
		default:
			name, pending = append(name, c), true
		}
	}
	if len(opens) > 1 {
		return nil, errors.New("it leaves a brace open")
	}
	return entries, nil
}
