//go:build integration

package review_test

import (
	"fmt"
	"html"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"splitter/e2e/rig"
	"splitter/internal/fixture"
)

func TestIntegrationPageSearchesAndKeepsTextAsText(t *testing.T) {
	r, p := awkward(t, fixture.Small())
	r.Splitter(0, "review", "--html", "review.html")
	address := url.URL{Scheme: "file", Path: filepath.Join(r.Dir, "review.html"), Fragment: "search=PWNED shop-data"}
	// No name resolves, so that the browser's own services stay off the network too.
	result := r.Run(r.Command("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--user-data-dir="+filepath.Join(r.Dir, "browser"), "--enable-logging=stderr", "--dump-dom", address.String()))
	document := result.Stdout
	rig.Contains(t, document, "<title>Review of shop", fmt.Sprintf(">1 of %d</output>", len(p.Resources)))
	shown := regexp.MustCompile(`<tr class="[^"]*">(.*)</tr>`).FindAllString(document, -1)
	if len(shown) != 1 {
		t.Fatalf("the search leaves these rows: %q", shown)
	}
	rig.Contains(t, html.UnescapeString(shown[0]), "Partner", strings.ReplaceAll(hostile, "\x1b", `\x1b`))
	if strings.Count(document, "<script") != 1 || strings.Contains(result.Stderr, "CONSOLE") {
		t.Errorf("the page has a second script, or the browser complained of it:\n%s", result.Stderr)
	}
	rig.Contains(t, document, `content="default-src 'none';`)
}
