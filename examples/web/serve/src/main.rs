//! Builds the page and serves it: `cargo run [PORT]`.

use anyhow::{Context, Result};
use serve::{Server, build};

fn main() -> Result<()> {
    let port = std::env::args()
        .nth(1)
        .map_or(Ok(8080), |port| port.parse());
    let port = port.context("the only argument is a port, from 0 (any that is free) to 65535")?;
    let site = build("page")?;
    let server = Server::bind(port, vec![("/", site.clone())])
        .context("name another port, as in `cargo run 8081`")?;
    println!(
        "The page is at {}, and its files are in {}. Ctrl-C stops.",
        server.url(),
        site.display()
    );
    server.run();
    Ok(())
}
