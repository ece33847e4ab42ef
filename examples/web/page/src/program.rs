//! Links shaders that are written by hand.

use web_sys::{WebGl2RenderingContext as Gl, WebGlProgram};

pub const COVER: &str = include_str!("../../../mpm99/live/cover.vert");

pub fn link(gl: &Gl, vertex: &str, fragment: &str) -> Result<WebGlProgram, String> {
    let (program, mut log) = (
        gl.create_program().ok_or("WebGL2 made no program.")?,
        String::new(),
    );
    for (stage, source) in [(Gl::VERTEX_SHADER, vertex), (Gl::FRAGMENT_SHADER, fragment)] {
        let shader = gl.create_shader(stage).ok_or("WebGL2 made no shader.")?;
        gl.shader_source(&shader, &format!("#version 300 es\n{source}"));
        gl.compile_shader(&shader);
        gl.attach_shader(&program, &shader);
        log.extend(gl.get_shader_info_log(&shader));
    }
    gl.link_program(&program);
    log.extend(gl.get_program_info_log(&program));
    let is_linked = gl
        .get_program_parameter(&program, Gl::LINK_STATUS)
        .is_truthy();
    if is_linked {
        Ok(program)
    } else {
        Err(format!("WebGL2 rejected a shader: {log}"))
    }
}
