package sandbox

import (
	"slices"
	"strings"
	"sync"

	"splitter/internal/cfn"
)

// The cache's bounds: a few large templates, or many small ones.
const (
	cachedBytes     = 4 << 20
	cachedTemplates = 64
)

// templateCache lets stacks with the same template share one text and one tree.
type templateCache struct {
	mu sync.Mutex
	// recent has the last used at its end.
	recent []cachedTemplate
	bytes  int
}

type cachedTemplate struct {
	text   string
	parsed *cfn.Template
}

// parse also returns the cache's own copy of the text, for the caller to keep in place of its own.
func (c *templateCache) parse(text string) (string, *cfn.Template, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if at := slices.IndexFunc(c.recent, func(entry cachedTemplate) bool { return entry.text == text }); at >= 0 {
		hit := c.recent[at]
		c.recent = append(slices.Delete(c.recent, at, at+1), hit)
		return hit.text, hit.parsed, nil
	}
	text = strings.Clone(text)
	parsed, err := cfn.Parse(text)
	if err != nil {
		return "", nil, unparsed(text, err)
	}
	c.recent, c.bytes = append(c.recent, cachedTemplate{text, parsed}), c.bytes+len(text)
	for c.bytes > cachedBytes || len(c.recent) > cachedTemplates {
		c.bytes -= len(c.recent[0].text)
		c.recent = slices.Delete(c.recent, 0, 1)
	}
	return text, parsed, nil
}
