package settings

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
)

// Hidden stands in for a live value that may be a secret.
const Hidden = "****"

// carriers are the words in the names of properties that hold whatever their users put there.
var carriers = strings.Fields(`environment variables variable header headers data search regex regular parameter parameters arguments
	input body definition code command query details properties template templates condition value payload content`)

var (
	// pointer matches values that name something and cannot hold a secret: ARNs, ids, addresses, versions and times.
	pointer = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(arn:[\w:/.*+=,@$-]+|[a-z-]{1,20}-([0-9a-f]{8}|[0-9a-f]{17})|[\d.]+/\d+|[0-9a-f:]+/\d+|` +
			`([a-z]{3}:)?\d\d:\d\d-([a-z]{3}:)?\d\d:\d\d|true|false)$`)
	})
	// plainWords matches words and small numbers with the usual marks between them. Keys and tokens have neither form.
	plainWords = sync.OnceValue(func() *regexp.Regexp {
		const word = `([A-Z]{1,16}|[A-Z]{0,5}[a-z]{1,16}([A-Z]{1,5}[a-z]{2,16}){0,5})?\d{0,8}`
		return regexp.MustCompile(`^` + word + `([ _.:/*,()-]+` + word + `)*$`)
	})
)

// Shown gives the live value at path with Hidden for every part that may be a secret.
func (r Resource) Shown(path Path, value *cfn.Node) *cfn.Node {
	return hide(path, value, func(path Path, scalar *cfn.Node) bool {
		return slices.Contains(r.Secret, path[0]) || mayBeSecret(path, scalar) || r.repeatsSecret(scalar.Text)
	})
}

// Savable is Shown for a top-level property that may be declared. Where the template gives the resource or one of its
// attachments a secret, which AWS may have copied anywhere, it keeps only flags and numbers outside lists.
func (r Resource) Savable(property string, value *cfn.Node) *cfn.Node {
	value = r.Shown(Path{property}, value)
	if len(r.Secret) == 0 && !slices.ContainsFunc(r.Referrers, func(other Referrer) bool { return other.ReadsSecret }) {
		return value
	}
	return hide(Path{property}, value, func(path Path, scalar *cfn.Node) bool {
		return scalar.Kind == cfn.String || slices.Contains(path, item)
	})
}

// repeatsSecret reports whether text holds the live value of a property that is made from a secret.
func (r Resource) repeatsSecret(text string) bool {
	const shortest = 4
	isInText := func(n *cfn.Node) bool {
		return n.Is(cfn.String) && len(n.Text) >= shortest && strings.Contains(text, n.Text)
	}
	return slices.ContainsFunc(r.Secret, func(property string) bool { return r.Live.Get(property).Contains(isInText) })
}

// hide replaces the scalars that secret picks. The value of a tag or an attribute is judged under its key.
func hide(path Path, value *cfn.Node, secret func(Path, *cfn.Node) bool) *cfn.Node {
	if value.IsScalar() && secret(path, value) {
		return cfn.NewString(Hidden)
	}
	key, keyed, isAttribute := attribute(value)
	isAttribute = isAttribute && (holdsAttributes(path) || inTags(path))
	i := -1
	return value.MapChildren(func(child *cfn.Node) *cfn.Node {
		switch i++; {
		case !value.Is(cfn.Map):
			return hide(path.with(item), child, secret)
		case isAttribute && child == keyed:
			return hide(path.with(key), child, secret)
		}
		return hide(path.with(value.Fields[i].Key), child, secret)
	})
}

func mayBeSecret(path Path, value *cfn.Node) bool {
	if value.Kind != cfn.String || value.Text == "" {
		return false
	}
	words := catalog.Words(strings.Join(path, " "))
	if catalog.LooksSecret(words) {
		return !strings.HasPrefix(value.Text, "arn:") || !pointer().MatchString(value.Text)
	}
	if pointer().MatchString(value.Text) {
		return false
	}
	carried := slices.ContainsFunc(words, func(word string) bool { return slices.Contains(carriers, word) })
	return carried || strings.Contains(value.Text, "://") || !plainWords().MatchString(value.Text)
}
