package s3

import (
	"cmp"
	"encoding/xml"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

var bucketName = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$`)

type bucket struct {
	owner, region string
	created       time.Time
	settings      map[string][]byte
	objects       map[string]object
	uploads       map[string]*upload
}

func newBucket(owner, region string) *bucket {
	return &bucket{
		owner: owner, region: region, created: now(),
		settings: initialSettings(), objects: map[string]object{}, uploads: map[string]*upload{},
	}
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

func (s *Server) createBucket(r *request) (reply, *apiError) {
	if !bucketName.MatchString(r.bucket) || strings.Contains(r.bucket, "..") {
		return reply{}, badRequest("InvalidBucketName", "The specified bucket is not valid.")
	}
	if err := checkLocation(r); err != nil {
		return reply{}, err
	}
	switch b, exists := s.buckets[r.bucket]; {
	case !exists:
		s.buckets[r.bucket] = newBucket(r.account, r.region)
	case b.owner != r.account:
		return reply{}, &apiError{http.StatusConflict, "BucketAlreadyExists", "The requested bucket name is not available. " +
			"The bucket namespace is shared by all users of the system. Please select a different name and try again."}
	case r.region != defaultRegion || b.region != defaultRegion: // Only us-east-1 lets an owner create a bucket twice.
		return reply{}, &apiError{http.StatusConflict, "BucketAlreadyOwnedByYou",
			"Your previous request to create the named bucket succeeded and you already own it."}
	}
	return reply{header: map[string]string{"Location": "/" + r.bucket}}, nil
}

// checkLocation requires a location constraint everywhere but in us-east-1, which may not be named.
func checkLocation(r *request) *apiError {
	var constraint string
	if len(r.body) > 0 {
		configuration, err := decodeXML[struct{ LocationConstraint string }](r.body)
		if err != nil {
			return err
		}
		constraint = configuration.LocationConstraint
	}
	switch {
	case constraint == defaultRegion:
		return badRequest("InvalidLocationConstraint", "The specified location-constraint is not valid")
	case r.region == defaultRegion:
		r.region = cmp.Or(constraint, defaultRegion)
	case constraint != r.region:
		return badRequest("IllegalLocationConstraintException", "The "+cmp.Or(constraint, "unspecified")+
			" location constraint is incompatible for the region specific endpoint this request was sent to.")
	}
	return nil
}

func (s *Server) deleteBucket(r *request, b *bucket) (reply, *apiError) {
	if len(b.objects) > 0 {
		return reply{}, &apiError{http.StatusConflict, "BucketNotEmpty", "The bucket you tried to delete is not empty"}
	}
	delete(s.buckets, r.bucket)
	return reply{status: http.StatusNoContent}, nil
}

func (s *Server) listBuckets(r *request) (reply, *apiError) {
	type entry struct {
		Name, BucketRegion string
		CreationDate       time.Time
	}
	result := struct {
		XMLName xml.Name `xml:"ListAllMyBucketsResult"`
		Owner   string   `xml:"Owner>ID"`
		Buckets []entry  `xml:"Buckets>Bucket"`
	}{Owner: r.account}
	for _, name := range slices.Sorted(maps.Keys(s.buckets)) {
		if b := s.buckets[name]; b.owner == r.account && strings.HasPrefix(name, r.query.Get("prefix")) {
			result.Buckets = append(result.Buckets, entry{name, b.region, b.created})
		}
	}
	return xmlReply(result)
}

func (b *bucket) location() (reply, *apiError) {
	result := struct {
		XMLName xml.Name
		Region  string `xml:",chardata"`
	}{XMLName: xml.Name{Space: namespace, Local: "LocationConstraint"}}
	if b.region != defaultRegion {
		result.Region = b.region
	}
	return xmlReply(result)
}
