package clients

import (
	"context"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/dsql-local/dsql-local/dsqltest"
)

func TestDynamoDBTakesThePasswordAsTheSecretKey(t *testing.T) {
	t.Parallel()
	const password = "pass word/é"
	db := dsqltest.New(t, dsqltest.Password(password))
	list := func(path string, credentials aws.Credentials) error {
		client := dynamodb.New(dynamodb.Options{
			Region: "eu-west-1", BaseEndpoint: aws.String(db.DynamoDBURL() + path), Retryer: aws.NopRetryer{},
			Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return credentials, nil }),
		})
		_, err := client.ListTables(t.Context(), &dynamodb.ListTablesInput{Limit: aws.Int32(5)})
		return err
	}
	check(t, list("", aws.Credentials{AccessKeyID: "any", SecretAccessKey: password}))
	check(t, list("/behind a/proxy", aws.Credentials{AccessKeyID: "other", SecretAccessKey: password, SessionToken: "a  b"}))
	err := list("", aws.Credentials{AccessKeyID: password[:4], SecretAccessKey: "guess"})
	if err == nil || !strings.Contains(err.Error(), "InvalidSignatureException") {
		t.Errorf("another secret key got %v", err)
	}
}
