//! Builds a crate of this workspace into a folder of static files, and serves such folders to this machine.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use tiny_http::{Header, Response};
use wasm_bindgen_cli_support::Bindgen;

const TARGET: &str = "wasm32-unknown-unknown";

/// Returns the folder `target/site/PACKAGE`, with the module, the script that loads it and the crate's `static` files.
pub fn build(package: &str) -> Result<PathBuf> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .context("the workspace has moved")?;
    let (target, cargo) = (
        workspace.join("target"),
        env::var_os("CARGO").unwrap_or("cargo".into()),
    );
    let status = Command::new(cargo)
        .current_dir(workspace)
        .args([
            "build",
            "--release",
            "--target",
            TARGET,
            "--package",
            package,
            "--target-dir",
        ])
        .arg(&target)
        .status()
        .context("cargo did not start")?;
    ensure!(
        status.success(),
        "`{package}` did not build; if the target is missing, run `rustup target add {TARGET}`"
    );

    let site = target.join("site").join(package);
    Bindgen::new()
        .input_path(
            target
                .join(TARGET)
                .join("release")
                .join(package)
                .with_extension("wasm"),
        )
        .web(true)?
        .omit_default_module_path(false)
        .remove_name_section(true)
        .generate(&site)?;
    for file in fs::read_dir(workspace.join(package).join("static"))? {
        let file = file?;
        fs::copy(file.path(), site.join(file.file_name()))?;
    }
    Ok(site)
}

/// A web server on the loopback interface.
pub struct Server {
    http: tiny_http::Server,
    /// Each with the path under which its files appear.
    folders: Vec<(&'static str, PathBuf)>,
}

impl Server {
    /// Port 0 stands for any that is free.
    pub fn bind(port: u16, folders: Vec<(&'static str, PathBuf)>) -> Result<Self> {
        let http = tiny_http::Server::http(("127.0.0.1", port));
        Ok(Self {
            http: http.map_err(|error| anyhow!("cannot listen on port {port}: {error}"))?,
            folders,
        })
    }

    pub fn url(&self) -> String {
        format!("http://{}/", self.http.server_addr())
    }

    /// Answers requests until the program ends.
    pub fn run(&self) {
        for request in self.http.incoming_requests() {
            let response = self.file(request.url());
            // A browser may hang up at any time.
            let _ = request.respond(
                response.unwrap_or(Response::from_string("not found").with_status_code(404)),
            );
        }
    }

    /// The name is compared with those in the folder, so that no path leads out of it.
    fn file(&self, url: &str) -> Option<Response<std::io::Cursor<Vec<u8>>>> {
        let path = url.split('?').next()?;
        let (prefix, name) = path.split_at(path.rfind('/')? + 1);
        let name = if name.is_empty() { "index.html" } else { name };
        let (_, folder) = self.folders.iter().find(|(known, _)| *known == prefix)?;
        let file = fs::read_dir(folder)
            .ok()?
            .flatten()
            .find(|file| file.file_name() == name)?
            .path();
        let kind = match file.extension().and_then(OsStr::to_str)? {
            "html" => "text/html; charset=utf-8",
            "css" => "text/css",
            "js" => "text/javascript",
            "wasm" => "application/wasm",
            _ => "application/octet-stream",
        };
        Some(
            Response::from_data(fs::read(file).ok()?)
                .with_header(Header::from_bytes("Content-Type", kind).ok()?),
        )
    }
}
