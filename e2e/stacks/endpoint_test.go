package stacks_test

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"splitter/awsclient"
	"splitter/internal/fixture"
	"splitter/internal/sandbox"
	"splitter/internal/session"
)

// lacking is an endpoint that does not implement one call.
type lacking struct {
	action string
	status int
	rest   http.RoundTripper
	asked  chan struct{}
}

func (l lacking) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Body == nil {
		return l.rest.RoundTrip(request)
	}
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	if request.Body = io.NopCloser(bytes.NewReader(body)); !bytes.HasPrefix(body, []byte("Action="+l.action+"&")) {
		return l.rest.RoundTrip(request)
	}
	select {
	case l.asked <- struct{}{}:
	default:
	}
	refusal := "<ErrorResponse><Error><Code>InvalidAction</Code><Message>no such action</Message></Error></ErrorResponse>"
	if l.status == http.StatusNotImplemented {
		refusal = ""
	}
	return &http.Response{StatusCode: l.status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(refusal))}, nil
}

func TestAnEndpointMayLackTheCallsThatASplitCanDoWithout(t *testing.T) {
	for _, action := range []string{
		"DescribeAccountLimits", "DescribeDBClusters", "DescribeType", "DetectStackDrift",
		"GetStackPolicy", "GetTemplateSummary", "ListChangeSets", "ListStacks",
	} {
		t.Run(action, func(t *testing.T) {
			j := start(t, sandbox.Options{})
			endpoint := lacking{action, http.StatusBadRequest, j.Box.Transport(), make(chan struct{}, 1)}
			j.Client = awsclient.NewAt("http://127.0.0.1", fixture.Region, endpoint, awsclient.Options{Poll: 100 * time.Microsecond})
			j.Deploy(shop+"  Ledger: {Type: \"AWS::RDS::DBCluster\", Properties: {Engine: aurora-postgresql}}\n", nil)
			j.split()
			j.owns("shop-data", "Orders", "Ledger")
			system, err := j.Session().Discover(t.Context(), j.placement.Layout)
			j.Must(err)
			j.equal(string(system.Shape), string(session.Divided))
			j.rollBack()
			if len(endpoint.asked) == 0 {
				t.Error("the call was never made")
			}
		})
	}
}

func TestTheCatalogueAnswersWhereTheRegistryIsNotImplemented(t *testing.T) {
	j := start(t, sandbox.Options{})
	endpoint := lacking{"DescribeType", http.StatusNotImplemented, j.Box.Transport(), make(chan struct{}, 1)}
	j.Client = awsclient.NewAt("http://127.0.0.1", fixture.Region, endpoint, awsclient.Options{Poll: 100 * time.Microsecond})
	j.Deploy(shop, nil)
	j.split()
	j.owns("shop-data", "Orders")
}
