package plugin

import (
	"context"
	"fmt"
	"strconv"

	// These register the protocols' messages. Their stubs are internal, and a second
	// generated copy would panic at start-up in any program that also links an SDK.
	_ "github.com/hashicorp/terraform-plugin-go/tfprotov5/tf5server"
	_ "github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// Service returns the name of the gRPC service, such as "tfplugin6.Provider".
func (p *Process) Service() string { return "tfplugin" + strconv.Itoa(p.protocol) + ".Provider" }

// Method returns the provider's name for the method that protocol 6 calls name.
func (p *Process) Method(name string) string {
	if p.protocol == 6 {
		return name
	}
	switch name {
	case "GetProviderSchema":
		return "GetSchema"
	case "ValidateProviderConfig":
		return "PrepareProviderConfig"
	case "ValidateResourceConfig":
		return "ValidateResourceTypeConfig"
	case "ValidateDataResourceConfig":
		return "ValidateDataSourceConfig"
	case "ConfigureProvider":
		return "Configure"
	case "StopProvider":
		return "Stop"
	}
	return name
}

// Call makes a unary call, named as in protocol 6. A failed call's error is gRPC's own.
func (p *Process) Call(ctx context.Context, name string, fields ...Field) (Message, error) {
	service, name := p.Service(), p.Method(name)
	found, _ := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(service + "." + name))
	method, ok := found.(protoreflect.MethodDescriptor)
	if !ok {
		return Message{}, fmt.Errorf("%s has no method %s", service, name)
	}
	in, err := protoregistry.GlobalTypes.FindMessageByName(method.Input().FullName())
	if err != nil {
		return Message{}, err
	}
	out, err := protoregistry.GlobalTypes.FindMessageByName(method.Output().FullName())
	if err != nil {
		return Message{}, err
	}
	request, response := in.New(), out.New()
	fill(request, fields)
	if err := p.conn.Invoke(ctx, "/"+service+"/"+name, request.Interface(), response.Interface()); err != nil {
		return Message{}, err
	}
	return Message{response}, nil
}
