//go:build integration

package review_test

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// startBrowser starts a headless Chromium, which ends with the test.
func startBrowser(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	// No name resolves, so that the browser's own services stay off the network too.
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]), chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stop)
	browser, closeBrowser := chromedp.NewContext(allocator)
	t.Cleanup(closeBrowser)
	if err := chromedp.Do(browser); err != nil {
		t.Fatal(err)
	}
	return browser
}

// tab has one page open. The test fails if that asks for anything else, or the browser complains of it.
type tab struct {
	*testing.T
	ctx context.Context
}

func open(browser context.Context, t *testing.T, page, fragment string) tab {
	ctx, closeTab := chromedp.NewContext(browser)
	b, address := tab{t, ctx}, url.URL{Scheme: "file", Path: filepath.Join(t.TempDir(), "review.html")}
	b.must(os.WriteFile(address.Path, []byte(page), 0o600))
	var mu sync.Mutex
	var requests, complaints []string
	b.must(chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			requests = append(requests, e.Request.URL)
		case *cdplog.EventEntryAdded:
			complaints = append(complaints, e.Entry.Text)
		case *runtime.EventExceptionThrown:
			complaints = append(complaints, e.ExceptionDetails.Exception.Description)
		}
	}))
	t.Cleanup(func() {
		closeTab()
		mu.Lock()
		defer mu.Unlock()
		if len(requests) != 1 || len(complaints) > 0 {
			t.Errorf("the browser asked for %q, and said %q", requests, complaints)
		}
	})
	address.Fragment = fragment
	b.resize(1366, "light")
	b.must(chromedp.Do(ctx, chromedp.Navigate(address.String())))
	return b
}

func (b tab) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b tab) resize(width int64, scheme string) {
	b.Helper()
	b.must(chromedp.Do(b.ctx, chromedp.EmulateViewport(width, 768)))
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	b.must(err)
}

func evaluate[T any](b tab, script string) T {
	b.Helper()
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	b.must(err)
	return result
}

// shown gives the text that can be seen of each element that matches.
func (b tab) shown(selector string) []string {
	b.Helper()
	return evaluate[[]string](b, "[...document.querySelectorAll(`"+selector+"`)].filter(e => e.checkVisibility()).map(e => e.innerText)")
}

func (b tab) click(selector string) {
	b.Helper()
	evaluate[chromedp.Void](b, "document.querySelector('"+selector+"').click()")
}

func (b tab) search(words string) {
	b.Helper()
	evaluate[chromedp.Void](b, `document.getElementById("search").focus(); document.getElementById("search").select()`)
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: words})
	b.must(err)
}

// print gives the text on A4 paper, with a form feed after each page.
func (b tab) print() string {
	b.Helper()
	pdf, err := chromedp.Run(b.ctx, chromedp.PrintToPDF(chromedp.PDFPaper(chromedp.PaperA4)))
	b.must(err)
	path := filepath.Join(b.TempDir(), "review.pdf")
	b.must(os.WriteFile(path, pdf, 0o600))
	text, err := exec.CommandContext(b.Context(), "pdftotext", "-raw", path, "-").Output()
	b.must(err)
	return string(text)
}
