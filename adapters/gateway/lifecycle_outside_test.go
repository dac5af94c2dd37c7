package gateway_test

import (
	"flag"
	"fmt"
	"net/url"
	"testing"

	"github.com/nigari-dev/nigari/internal/plainhttp"
	"github.com/nigari-dev/nigari/internal/test/testenv"
)

// These servers are too large for CI. docs/gateway-types.md says how to start them.
var (
	motoURL     = flag.String("moto", "", "the `URL` of an empty moto server on loopback")
	awsProvider = flag.String("aws-provider", "", "the `PATH` of terraform-provider-aws")
	kubeURL     = flag.String("kube", "", "the `URL` of an empty Kubernetes API server on loopback")
	kubeToken   = flag.String("kube-token", "", "an admin's `TOKEN` for it")
)

func onLoopback(t *testing.T, flagName, address string) {
	if address == "" {
		t.Skipf("it needs -%s", flagName)
	}
	if u, err := url.Parse(address); err != nil || !plainhttp.Loopback(u.Host) {
		t.Fatalf("-%s must be a URL on loopback", flagName)
	}
}

func motoProvider(t *testing.T) string {
	onLoopback(t, "moto", *motoURL)
	return fmt.Sprintf(`provider:
  name: aws
  binary_path: %q
  timeout: 3m
  config: {region: us-east-1, access_key: test, secret_key: test, skip_metadata_api_check: "true", s3_use_path_style: true, max_retries: 1, http_proxy: %[2]q, https_proxy: %[2]q}
  env: {AWS_EC2_METADATA_DISABLED: "true", AWS_ENDPOINT_URL: %[2]q}`, *awsProvider, *motoURL)
}

func TestACreateTakesNoOtherNamespacesQueueOnMoto(t *testing.T) {
	s := start(t, nil, "--config", writeFile(t, motoProvider(t)+"\nresources: {aws_sqs_queue: {}}"))
	s.do("POST", "shop/sqs_queue", `{"name":"orders"}`).want(201)
	s.do("POST", "blog/sqs_queue", `{"name":"orders"}`).want(409, "owned_elsewhere", "nothing was changed")
}

func TestLifeCycleOnMoto(t *testing.T) {
	provider := motoProvider(t)
	tagged := func(typeName, create string) life {
		return life{typeName: typeName, create: create, first: `{"tags":{"k":"1"}}`, second: `{"tags":{"k":"2"}}`}
	}
	const (
		trust  = `"{\"Statement\":[{\"Action\":\"sts:AssumeRole\",\"Effect\":\"Allow\",\"Principal\":{\"Service\":\"ec2.amazonaws.com\"}}],\"Version\":\"2012-10-17\"}"`
		policy = `"{\"Statement\":[{\"Action\":\"s3:GetObject\",\"Effect\":\"Allow\",\"Resource\":\"*\"}],\"Version\":\"2012-10-17\"}"`
	)
	// The provider imports only a URL in the form of AWS's own. It still calls moto.
	queue := tagged("aws_sqs_queue", `{"name":"q"}`)
	queue.importID = "https://sqs.us-east-1.amazonaws.com/123456789012/q"
	liveAll(t, provider, []life{
		tagged("aws_iam_role", `{"name":"r","assume_role_policy":`+trust+`}`),
		tagged("aws_iam_policy", `{"name":"p","policy":`+policy+`}`),
		tagged("aws_iam_user", `{"name":"u"}`),
		tagged("aws_iam_instance_profile", `{"name":"i"}`),
		tagged("aws_s3_bucket", `{"bucket":"life-cycle"}`),
		tagged("aws_sns_topic", `{"name":"t"}`),
		queue,
		tagged("aws_dynamodb_table", `{"name":"table","billing_mode":"PAY_PER_REQUEST","hash_key":"k","attribute":[{"name":"k","type":"S"}]}`),
		tagged("aws_ssm_parameter", `{"name":"p","type":"String","value":"v"}`),
		tagged("aws_cloudwatch_log_group", `{"name":"g"}`),
		tagged("aws_cloudwatch_event_rule", `{"name":"r","schedule_expression":"rate(5 minutes)"}`),
		tagged("aws_cloudwatch_event_bus", `{"name":"b"}`),
		tagged("aws_ecr_repository", `{"name":"repo","image_scanning_configuration":{"scan_on_push":true}}`),
		tagged("aws_vpc", `{"cidr_block":"10.1.0.0/16"}`),
		tagged("aws_security_group", `{"name":"g"}`),
		tagged("aws_internet_gateway", `{}`),
		tagged("aws_vpc_dhcp_options", `{"domain_name":"example.test"}`),
		tagged("aws_customer_gateway", `{"bgp_asn":"65000","ip_address":"192.0.2.1","type":"ipsec.1"}`),
		tagged("aws_ebs_volume", `{"availability_zone":"us-east-1a","size":1}`),
		tagged("aws_kms_key", `{"description":"k"}`),
	})
}

func TestLifeCycleOnKubernetes(t *testing.T) {
	onLoopback(t, "kube", *kubeURL)
	provider := fmt.Sprintf("provider: {name: kubernetes, binary_path: %q, timeout: 1m, config: {host: %q, token: %q, insecure: true}}",
		testenv.ProviderPath(t, "kubernetes"), *kubeURL, *kubeToken)
	labelled := func(typeName, rest string) life {
		return life{
			typeName: "kubernetes_" + typeName, create: `{"metadata":{"name":"life"},` + rest + `}`,
			first: `{"metadata":{"labels":{"k":"1"}}}`, second: `{"metadata":{"labels":{"k":"2"}}}`,
		}
	}
	deployment := labelled("deployment_v1", `"wait_for_rollout":false,"spec":{"selector":{"match_labels":{"app":"x"}},
		"template":{"metadata":{"labels":{"app":"x"}},"spec":{"container":[{"name":"x","image":"x"}]}}}`)
	// No controller rolls it out, and an import does not know that it is not to wait for one.
	deployment.first, deployment.second = `{"wait_for_rollout":false,`+deployment.first[1:], `{"wait_for_rollout":false,`+deployment.second[1:]
	const rule = `"rule":[{"api_groups":[""],"resources":["pods"],"verbs":["get"]}]`
	liveAll(t, provider, []life{
		labelled("config_map_v1", `"data":{"a":"1"}`),
		labelled("secret_v1", `"data":{"a":"1"}`),
		labelled("role_v1", rule),
		labelled("cluster_role_v1", rule),
		labelled("service_v1", `"spec":{"port":[{"port":80}]}`),
		deployment,
	})
}
