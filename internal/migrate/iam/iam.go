// Package iam makes the tokens that Aurora DSQL takes for passwords. Only the
// command imports it, so that users of dsqltest do not link AWS's SDK.
package iam

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
)

// clusterHost matches a cluster's public or PrivateLink endpoint, and captures its region.
var clusterHost = regexp.MustCompile(`^[a-z0-9]+\.dsql(?:-[a-z0-9]+)?\.([a-z0-9-]+)\.on\.aws\.?$`)

// tokenLife need only cover the login. A connection outlives its token.
const tokenLife = 15 * time.Minute

// Signer finds AWS's usual credentials when they are first needed, and keeps them
// while they last. Its zero value is ready to use.
type Signer struct {
	once   sync.Once
	config aws.Config
	err    error
}

// Token returns a fresh token, or "" if the host is not a cluster's.
func (s *Signer) Token(ctx context.Context, host, user string) (string, error) {
	host = strings.ToLower(host)
	m := clusterHost.FindStringSubmatch(host)
	if m == nil {
		return "", nil
	}
	region := m[1]
	credentials, err := s.credentials(ctx, region)
	if err != nil {
		return "", fmt.Errorf("no password is given, and no AWS credentials could be found to make a token: %w", err)
	}
	action := "DbConnect"
	if user == "admin" {
		action = "DbConnectAdmin"
	}
	url := fmt.Sprintf("https://%s/?Action=%s&X-Amz-Expires=%d", strings.TrimSuffix(host, "."), action, tokenLife/time.Second)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	emptyBody := fmt.Sprintf("%x", sha256.Sum256(nil))
	signed, _, err := v4.NewSigner().PresignHTTP(ctx, credentials, request, emptyBody, "dsql", region, time.Now())
	return strings.TrimPrefix(signed, "https://"), err
}

func (s *Signer) credentials(ctx context.Context, region string) (aws.Credentials, error) {
	s.once.Do(func() { s.config, s.err = config.LoadDefaultConfig(ctx, config.WithDefaultRegion(region)) })
	if s.err != nil {
		return aws.Credentials{}, s.err
	}
	return s.config.Credentials.Retrieve(ctx)
}
