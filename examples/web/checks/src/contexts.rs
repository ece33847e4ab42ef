//! Opening, lending and losing contexts.

use vitric::{Backend, Device, Error};
use web_sys::{HtmlCanvasElement, WebGl2RenderingContext as Gl};

use crate::kernels::{saxpy, tally, total_and_least};
use crate::{Outcome, element, event, next_turn, saboteur, webgl};

#[path = "../../page/src/program.rs"]
mod program;

fn says<T>(outcome: Result<T, Error>, words: &str) -> bool {
    outcome.is_err_and(|error| error.to_string().contains(words))
}

/// Uploads, maps, blends and reads back in both ways, over several rows of texels.
fn exercise(gpu: &Device) -> Outcome {
    let x = Vec::from_iter((0..1000).map(|i| i as f32));
    let mut y = gpu.upload(&x)?;
    saxpy(gpu, 2.0, &gpu.upload(&x)?, &mut y)?;
    let expected = Vec::from_iter(x.iter().map(|x| 3.0 * x));
    assert!(y.to_vec()? == expected && y.start_to_vec()?.wait()? == expected);
    let mut weights = gpu.zeros(2)?;
    tally(
        gpu,
        &gpu.upload(&[1, 1, 0, 1])?,
        &mut gpu.zeros(2)?,
        &mut weights,
        &mut gpu.zeros(2)?,
    )?;
    assert_eq!(weights.to_vec()?, [0.5, 1.5]);
    Ok(())
}

pub async fn devices_without_a_canvas() -> Outcome {
    let first = Device::options().profile(true).open()?;
    assert_eq!(first.backend(), Backend::Es30);
    // More than a browser allows at a time.
    (0..17).try_for_each(|_| Device::new().map(drop))?;
    assert_eq!(total_and_least(&first, &first.upload(&[4, 2])?)?, (6, 2));
    assert!(!first.take_profile()?.timings().is_empty());
    assert!(says(Device::open(Backend::Gl33), "WebGL2 is OpenGL ES 3.0"));
    Ok(())
}

pub async fn without_webgl2() -> Outcome {
    assert!(says(
        Device::from_canvas(&element("canvas")),
        "WebGL2 is missing"
    ));
    let cpu = Device::options().profile(true).open()?;
    assert_eq!(cpu.backend(), Backend::Cpu);
    assert_eq!(
        total_and_least::start(&cpu, &cpu.upload(&[4, 2])?)?.await?,
        (6, 2)
    );
    assert!(says(cpu.lend_context(|_| Ok(())), "no context to lend"));
    Ok(())
}

pub async fn one_device_for_a_canvas() -> Outcome {
    let (canvas, flat): (HtmlCanvasElement, HtmlCanvasElement) =
        (element("canvas"), element("canvas"));
    let buffer = Device::from_canvas(&canvas)?.upload(&[1])?;
    assert!(says(Device::from_canvas(&canvas), "has a device already"));
    drop(buffer);
    assert_eq!(Device::from_canvas(&canvas)?.upload(&[2])?.to_vec()?, [2]);
    flat.get_context("2d").unwrap();
    assert!(says(
        Device::from_canvas(&flat),
        "a context of another kind"
    ));
    Ok(())
}

pub async fn drawing_from_a_buffer() -> Outcome {
    const COLOURS: &str = "
        uniform highp usampler2D colours;
        out highp vec4 colour;
        void main() {
            int texel = int(gl_FragCoord.x), width = textureSize(colours, 0).x;
            colour = uintBitsToFloat(texelFetch(colours, ivec2(texel % width, texel / width), 0)) / 255.0;
        }";
    let canvas: HtmlCanvasElement = element("canvas");
    canvas.set_width(60);
    let gpu = Device::from_canvas(&canvas)?;
    let (steps, mut colours) = (
        gpu.upload(&Vec::from_iter((0..240).map(|i| i as f32)))?,
        gpu.zeros(240)?,
    );
    let program = gpu.lend_context(|context| {
        Ok(program::link(context.webgl(), program::COVER, COLOURS).unwrap())
    })?;
    for (factor, sum) in [(1.0, 1), (-1.0, 0), (1.0, 1)] {
        saxpy(&gpu, factor, &steps, &mut colours)?;
        let mut row = [0; 240];
        gpu.lend_context(|context| {
            let gl = context.webgl();
            context.bind_texture(15, &colours)?;
            gl.use_program(Some(&program));
            gl.uniform1i(gl.get_uniform_location(&program, "colours").as_ref(), 15);
            gl.draw_arrays(Gl::TRIANGLES, 0, 3);
            gl.read_pixels_with_opt_u8_array(
                0,
                0,
                60,
                1,
                Gl::RGBA,
                Gl::UNSIGNED_BYTE,
                Some(&mut row),
            )
            .unwrap();
            Ok(())
        })?;
        assert_eq!(row, std::array::from_fn(|i| i as u8 * sum));
    }
    Ok(())
}

fn make_a_mess(gl: &Gl) {
    for switch in [
        Gl::BLEND,
        Gl::CULL_FACE,
        Gl::RASTERIZER_DISCARD,
        Gl::SCISSOR_TEST,
    ] {
        gl.enable(switch);
    }
    gl.cull_face(Gl::FRONT_AND_BACK);
    gl.scissor(0, 0, 1, 1);
    gl.blend_func(Gl::ZERO, Gl::ZERO);
    gl.blend_equation(Gl::MIN);
    gl.color_mask(false, true, false, true);
    for parameter in [
        Gl::PACK_SKIP_PIXELS,
        Gl::UNPACK_SKIP_ROWS,
        Gl::UNPACK_FLIP_Y_WEBGL,
    ] {
        gl.pixel_storei(parameter, 1);
    }
    for target in [Gl::PIXEL_PACK_BUFFER, Gl::PIXEL_UNPACK_BUFFER] {
        gl.bind_buffer(target, gl.create_buffer().as_ref());
    }
    gl.bind_framebuffer(Gl::FRAMEBUFFER, gl.create_framebuffer().as_ref());
    gl.enable_vertex_attrib_array(0);
    for unit in 0..16 {
        gl.active_texture(Gl::TEXTURE0 + unit);
        gl.bind_texture(Gl::TEXTURE_2D, gl.create_texture().as_ref());
        gl.bind_sampler(unit, gl.create_sampler().as_ref());
    }
}

pub async fn a_borrower_may_leave_any_state() -> Outcome {
    let canvas = element("canvas");
    make_a_mess(&webgl(&canvas));
    let gpu = Device::from_canvas(&canvas)?;
    exercise(&gpu)?;
    gpu.lend_context(|context| {
        make_a_mess(context.webgl());
        Ok(())
    })?;
    exercise(&gpu)?;
    make_a_mess(&webgl(&canvas));
    exercise(&gpu)
}

pub async fn misuse_of_a_loan() -> Outcome {
    let gpu = Device::from_canvas(&element("canvas"))?;
    let (x, mut y, foreign) = (
        gpu.upload(&[1.0])?,
        gpu.upload(&[1.0])?,
        Device::new()?.upload(&[1])?,
    );
    gpu.lend_context(|context| {
        assert!(says(context.bind_texture(16, &x), "below 16"));
        assert!(says(context.bind_texture(0, &foreign), "another device"));
        let lent = "while its context is lent";
        assert!(says(saxpy(&gpu, 1.0, &x, &mut y), lent) && says(y.set(0, 5.0), lent));
        assert!(
            says(x.to_vec(), lent)
                && says(x.start_to_vec(), lent)
                && says(gpu.zeros::<u8>(1), lent)
        );
        assert!(says(gpu.lend_context(|_| Ok(())), lent));
        Ok(())
    })?;
    saxpy(&gpu, 2.0, &x, &mut y)?;
    assert_eq!(y.to_vec()?, [3.0]);
    Ok(())
}

pub async fn loss() -> Outcome {
    let canvas: HtmlCanvasElement = element("canvas");
    let gpu = Device::from_canvas(&canvas)?;
    let (x, saboteur) = (gpu.upload(&[1, 2])?, saboteur(&canvas));
    let pending = total_and_least::start(&gpu, &x)?;
    let assert_lost = || {
        let outcomes = [
            x.to_vec().err(),
            total_and_least(&gpu, &x).err(),
            gpu.upload(&[1]).err(),
            gpu.sync().err(),
        ];
        assert!(
            outcomes
                .iter()
                .all(|outcome| matches!(outcome, Some(Error::DeviceLost { .. }))),
            "{outcomes:?}"
        );
        assert!(matches!(
            gpu.lend_context(|_| Ok(())),
            Err(Error::DeviceLost { .. })
        ));
    };
    saboteur.lose_context();
    assert_lost();
    assert!(matches!(pending.await, Err(Error::DeviceLost { .. })));
    assert!(says(Device::from_canvas(&canvas), "has lost its context"));

    event(&canvas, "webglcontextlost").await.prevent_default();
    next_turn().await;
    saboteur.restore_context();
    event(&canvas, "webglcontextrestored").await;
    assert_lost();
    let successor = Device::from_canvas(&canvas)?;
    drop((x, gpu));
    assert!(says(Device::from_canvas(&canvas), "has a device already"));
    assert_eq!(
        total_and_least::start(&successor, &successor.upload(&[3, 4])?)?.await?,
        (7, 3)
    );
    Ok(())
}
