package sandbox

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"splitter/internal/cfn"
)

const dynamicPrefix = "{{resolve:"

var dynamicReference = regexp.MustCompile(`\{\{resolve:(ssm|ssm-secure|secretsmanager):([^}]*)\}\}`)

// resolveDynamic replaces dynamic references, which happens at execution and after the intrinsics (F56).
func (r *Region) resolveDynamic(properties *cfn.Node) (*cfn.Node, error) {
	var failed error
	resolved := mapText(properties, func(s string) string {
		if !strings.Contains(s, dynamicPrefix) {
			return s
		}
		return dynamicReference.ReplaceAllStringFunc(s, func(reference string) string {
			parts, lookUp := dynamicReference.FindStringSubmatch(reference), r.secretReference
			if parts[1] != "secretsmanager" {
				lookUp = r.parameterReference
			}
			value, err := lookUp(parts[1], parts[2])
			failed = cmp.Or(failed, err)
			return value
		})
	})
	return resolved, failed
}

func (r *Region) parameterReference(service, key string) (string, error) {
	name, version := key, 0
	if at := strings.LastIndex(key, ":"); at >= 0 {
		if n, err := strconv.Atoi(key[at+1:]); err == nil {
			name, version = key[:at], n
		}
	}
	switch p := r.findParameter(name); {
	case p == nil && service == "ssm-secure":
		return madeUpSecret(key), nil
	case p == nil || version < 0 || version > len(p.versions):
		return "", statusReason("Unable to fetch parameters [%s] from parameter store for this account.", key)
	case version > 0:
		return p.versions[version-1], nil
	default:
		return p.value(), nil
	}
}

// secretReference reads id:SecretString:key. A secret that the sandbox never made is taken to exist.
func (r *Region) secretReference(_, reference string) (string, error) {
	id, selector, _ := strings.Cut(reference, ":SecretString")
	key, _, _ := strings.Cut(strings.TrimPrefix(selector, ":"), ":")
	res := r.findSecret(strings.TrimRight(id, ":"))
	switch {
	case res == nil:
		return madeUpSecret(reference), nil
	case key == "":
		return res.secret.value, nil
	}
	keys, err := cfn.ParseDocument(res.secret.value)
	if err != nil || keys.Get(key) == nil {
		return "", statusReason("Could not find a value associated with JSONKey %s in SecretString", key)
	}
	return keys.Get(key).Scalar(), nil
}

func madeUpSecret(reference string) string { return "secret" + digest(reference)[:16] }
