use vitric::{Device, Error, device, kernel};

#[device]
#[rustfmt::skip]
mod steps {
    pub fn a(x: &mut f32) { *x = x.sin(); }
    pub fn b(x: &mut f32) { a(x); a(x); a(x); a(x); a(x); a(x); a(x); a(x); a(x); a(x); }
    pub fn c(x: &mut f32) { b(x); b(x); b(x); b(x); b(x); b(x); b(x); b(x); b(x); b(x); }
    pub fn d(x: &mut f32) { c(x); c(x); c(x); c(x); c(x); c(x); c(x); c(x); c(x); c(x); }
    pub fn e(x: &mut f32) { d(x); d(x); d(x); d(x); d(x); d(x); d(x); d(x); d(x); d(x); }
    pub fn f(x: &mut f32) { e(x); e(x); e(x); e(x); e(x); e(x); e(x); e(x); e(x); e(x); }
    pub fn g(x: &mut f32) { f(x); f(x); f(x); f(x); f(x); f(x); f(x); f(x); f(x); f(x); }
}

#[kernel]
fn grow(x: &mut [f32]) {
    steps::g(&mut x[0]);
}

fn main() -> Result<(), Error> {
    let gpu = Device::new()?;
    let mut x = gpu.zeros(4)?;
    grow(&gpu, &mut x)?;
    Ok(())
}
