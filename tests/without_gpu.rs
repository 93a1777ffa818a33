//! A build without the feature `gpu` has the `cpu` backend, and says how to get the others.
//! `.ci/run` makes such a build.

#![cfg(not(feature = "gpu"))]

use rockfall::{Backend, Body, Error, Settings, Shape, World};

#[test]
fn auto_takes_the_cpu_and_a_ball_comes_to_rest() {
    let mut world = World::new(Settings::default()).unwrap();
    world.add(Body::fixed(Shape::cuboid(9.0, 1.0, 9.0)).at([0.0, -1.0, 0.0])).unwrap();
    let ball = world.add(Body::dynamic(Shape::sphere(0.5)).at([0.0, 2.0, 0.0])).unwrap();
    world.step_many(130).unwrap();
    assert_eq!(world.backend().unwrap().backend, Backend::Cpu);
    assert!((world.body(ball).unwrap().position()[1] - 0.5).abs() < 0.001);
    assert!(rockfall::adapters().is_empty());
}

#[test]
fn asking_for_a_gpu_names_the_feature() {
    let plain = Settings::default;
    let asking = [
        plain().backend(Backend::Gpu),
        plain().backend(Backend::GpuResident),
        plain().require_hardware(true),
        plain().adapter("0"),
    ];
    for settings in asking {
        let error = World::new(settings).and_then(|mut world| world.step()).unwrap_err();
        assert!(matches!(&error, Error::NoDevice(why) if why.contains(r#"add "gpu""#)), "{error}");
    }
}
