// Package s3 is the sandbox's S3: an in-memory, path-style server for templates, plans, locks and
// CDK assets. Bucket settings are stored and returned but have no effect, and every bucket is open to
// every account, so a client is safe from a squatted name only if it states the owner it expects.
package s3

import (
	"bytes"
	"net/http"
	"net/url"
	"strings"
	"sync"
)

// Server is an S3 endpoint. It is safe for concurrent use.
type Server struct {
	account string

	mu      sync.Mutex
	buckets map[string]*bucket
	uploads uint64 // how many multipart uploads were ever started
}

// New returns an empty server. Callers belong to account unless their access key is an account id.
func New(account string) *Server {
	return &Server{account: account, buckets: map[string]*bucket{}}
}

// ServeHTTP answers one S3 request.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The body is read before the lock is taken and written after, so a slow client blocks nobody.
	req, err := readRequest(r, s.account)
	var answer reply
	if err == nil {
		answer, err = s.dispatch(req)
	}
	if err != nil {
		answer = err.reply(r)
	}
	answer.write(w, r)
}

func (s *Server) dispatch(r *request) (reply, *apiError) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch r.action {
	case "":
		return reply{}, notImplemented()
	case "ListBuckets":
		return s.listBuckets(r)
	case "CreateBucket":
		return s.createBucket(r)
	}
	b, ok := s.buckets[r.bucket]
	if !ok {
		return reply{}, noSuchBucket()
	}
	if owner := r.header.Get("X-Amz-Expected-Bucket-Owner"); owner != "" && owner != b.owner {
		return reply{}, &apiError{http.StatusForbidden, "AccessDenied", "Access Denied"}
	}
	switch r.action {
	case "HeadBucket":
		return reply{header: map[string]string{"X-Amz-Bucket-Region": b.region}}, nil
	case "DeleteBucket":
		return s.deleteBucket(r, b)
	case "GetBucketLocation":
		return b.location()
	case "ListObjectsV2":
		return b.listObjects(r)
	case "PutObject":
		return b.putObject(r)
	case "GetObject", "HeadObject":
		return b.getObject(r)
	case "DeleteObject":
		return b.deleteObject(r)
	case "DeleteObjects":
		return b.deleteObjects(r)
	case "CreateMultipartUpload":
		s.uploads++
		return b.createUpload(r, s.uploads)
	case "UploadPart", "CompleteMultipartUpload", "AbortMultipartUpload":
		return b.continueUpload(r)
	}
	return b.serveSetting(r)
}

// Put stores an object, and creates its bucket in the server's account if there is none.
func (s *Server) Put(bucket, key string, body []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.buckets[bucket] == nil {
		s.buckets[bucket] = newBucket(s.account, defaultRegion)
	}
	s.buckets[bucket].objects[key] = newObject(bytes.Clone(body), nil)
}

// Objects returns a copy of every object, keyed "bucket/key".
func (s *Server) Objects() map[string][]byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := map[string][]byte{}
	for name, b := range s.buckets {
		for key, o := range b.objects {
			all[name+"/"+key] = bytes.Clone(o.body)
		}
	}
	return all
}

// Fetch returns the object at a path-style (on any host), virtual-hosted or s3:// address.
// It only looks in memory.
func (s *Server) Fetch(address string) (string, bool) {
	name, key := locate(address)
	s.mu.Lock()
	defer s.mu.Unlock()
	if b, ok := s.buckets[name]; ok {
		if o, ok := b.objects[key]; ok {
			return string(o.body), true
		}
	}
	return "", false
}

func locate(address string) (bucket, key string) {
	// An s3:// address is no URL: nothing in it is escaped.
	if path, ok := strings.CutPrefix(address, "s3://"); ok {
		return splitPath(path)
	}
	u, err := url.Parse(address)
	if err != nil {
		return "", ""
	}
	host, path := u.Hostname(), strings.TrimPrefix(u.Path, "/")
	if i := max(strings.LastIndex(host, ".s3."), strings.LastIndex(host, ".s3-")); i > 0 {
		return host[:i], path
	}
	return splitPath(u.Path)
}

func splitPath(path string) (bucket, key string) {
	bucket, key, _ = strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return bucket, key
}
