package s3

import (
	"encoding/xml"
	"net/http"
	"net/url"
	"regexp"
)

const defaultRegion = "us-east-1"

var (
	credentialScope = regexp.MustCompile(`Credential=([^/]*)/\d+/([^/]+)/`)
	accountID       = regexp.MustCompile(`^\d{12}$`)
)

// request is a call whose body has been decoded and checked.
type request struct {
	action, method, subresource string
	bucket, key                 string
	account, region             string
	header                      http.Header
	query                       url.Values
	body                        []byte
}

func readRequest(r *http.Request, account string) (*request, *apiError) {
	req := &request{
		action: Action(r), method: r.Method, subresource: subresources(r),
		account: account, region: defaultRegion,
		header: r.Header.Clone(), query: r.URL.Query(),
	}
	req.bucket, req.key = splitPath(r.URL.Path)
	if scope := credentialScope.FindStringSubmatch(r.Header.Get("Authorization")); scope != nil {
		req.region = scope[2]
		if accountID.MatchString(scope[1]) {
			req.account = scope[1]
		}
	}
	var err *apiError
	if req.body, err = readBody(r.Body, req.header); err != nil {
		return nil, err
	}
	// The checksum sent with a completion is that of the whole object, not of the request.
	if req.action == "CompleteMultipartUpload" {
		return req, nil
	}
	return req, verifyChecksums(req.body, req.header)
}

func decodeXML[T any](body []byte) (T, *apiError) {
	var document T
	if xml.Unmarshal(body, &document) != nil {
		return document, malformedXML()
	}
	return document, nil
}
