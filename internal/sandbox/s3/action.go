package s3

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// Action names the API operation of a path-style request, such as "PutObject".
// It is empty for an operation that the server does not model.
func Action(r *http.Request) string {
	bucket, key := splitPath(r.URL.Path)
	route := r.Method + " " + subresources(r)
	switch {
	case r.Header.Get("X-Amz-Copy-Source") != "":
		return ""
	case bucket == "":
		return map[string]string{"GET ": "ListBuckets"}[route]
	case key != "":
		return map[string]string{
			"PUT ":                    "PutObject",
			"GET ":                    "GetObject",
			"HEAD ":                   "HeadObject",
			"DELETE ":                 "DeleteObject",
			"POST uploads":            "CreateMultipartUpload",
			"PUT partNumber&uploadId": "UploadPart",
			"POST uploadId":           "CompleteMultipartUpload",
			"DELETE uploadId":         "AbortMultipartUpload",
		}[route]
	}
	if s, ok := settings()[subresources(r)]; ok {
		return map[string]string{
			http.MethodGet:    "Get" + s.operation,
			http.MethodPut:    "Put" + s.operation,
			http.MethodDelete: s.deleteAction,
		}[r.Method]
	}
	return map[string]string{
		"PUT ":          "CreateBucket",
		"HEAD ":         "HeadBucket",
		"DELETE ":       "DeleteBucket",
		"GET location":  "GetBucketLocation",
		"GET list-type": "ListObjectsV2",
		"POST delete":   "DeleteObjects",
	}[route]
}

// subresources joins the query keys that select an operation. Any key not known to be a mere argument
// counts, so that "PUT /b/k?acl" is never taken for an upload.
func subresources(r *http.Request) string {
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(r.URL.Query())), func(key string) bool {
		switch key {
		case "x-id", "prefix", "delimiter", "max-keys", "continuation-token", "start-after", "encoding-type",
			"fetch-owner", "max-buckets", "AWSAccessKeyId", "Signature", "Expires":
			return true
		}
		return strings.HasPrefix(strings.ToLower(key), "x-amz-")
	})
	return strings.Join(keys, "&")
}
