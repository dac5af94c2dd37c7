variable "world" { type = string }

data "terraform_remote_state" "world" {
  backend = "http"
  config  = { address = "${var.world}/size" }
}

resource "terraform_data" "server" {
  input = data.terraform_remote_state.world.outputs.size
}

# While the server has a change pending, this is read in the apply, after that change.
data "terraform_remote_state" "gate" {
  backend    = "http"
  config     = { address = "${var.world}/gate" }
  depends_on = [terraform_data.server]
}

output "size" { value = terraform_data.server.input }
